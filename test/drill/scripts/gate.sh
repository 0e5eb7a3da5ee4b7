# The test gate.
RUN="gate#$(od -An -N4 -tx4 /dev/urandom | tr -d ' ')"
. "$NOTES/../kit/witness.sh"
note gating
tree=$(shown_tree)
[ ! -e slip.broken ] && [ "$(ls | grep -c '\.claim$')" -le 1 ] || { note red "$tree"; exit 1; }
note green "$tree"
