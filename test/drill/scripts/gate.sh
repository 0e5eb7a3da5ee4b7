# The test gate. It works out for itself which tree it was shown.
RUN="gate#$(od -An -N4 -tx4 /dev/urandom | tr -d ' ')"
. "$NOTES/../kit/witness.sh"
note gating
git init --quiet --bare --template= /tmp/seen
git --git-dir=/tmp/seen --work-tree=. add --all -- . ':!.jj'
tree=$(git --git-dir=/tmp/seen write-tree)
[ ! -e slip.broken ] && [ "$(ls | grep -c '\.claim$')" -le 1 ] || { note red "$tree"; exit 1; }
note green "$tree"
