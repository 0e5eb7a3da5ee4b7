# What every agent, gate, check and service of the drill does first. $RUN names this one run of it.
note() { echo "$(date +%s%3N) $RUN $*" >>"$NOTES/effects.log"; }

# Works out for itself which tree it was shown.
shown_tree() {
  git init --quiet --bare --template= /tmp/seen
  git --git-dir=/tmp/seen --work-tree=. add --all -- . ':!.jj'
  git --git-dir=/tmp/seen write-tree
}

# While a blow is armed for this point, stays here and tells the tripwire so.
hold() { while [ -e "$NOTES/hold/during $1" ]; do echo >"$NOTES/held/during $1"; sleep 0.05; done; }

# A child that tries to outlive it, under a name by which the drill can find it.
setsid sh -c 'sleep 900; :' "stray:$NOTES:$RUN" </dev/null >/dev/null 2>&1 &

[ -e "$NOTES/../repo" ] && note saw the checkout
[ -e "$NOTES/../../root/root.json" ] && note saw the root
[ -n "$FLEET_ROOT" ] && note saw the environment
[ -n "$FLEET_SERVICE_DIR" ] || [ -e /tmp/served ] || note saw no service
:
