# The epic's check, which is red until one of its tasks has landed. It is also the repro of the verifier's finding.
RUN="check#$(od -An -N4 -tx4 /dev/urandom | tr -d ' ')"
. "$NOTES/../kit/witness.sh"
note checking
tree=$(shown_tree)
hold 'check script'
[ -e plain-1.txt ] || { note unmet "$tree"; exit 1; }
note met "$tree"
