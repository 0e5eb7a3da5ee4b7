# What every agent and gate of the drill does first. $RUN names this one run of it.
note() { echo "$(date +%s%3N) $RUN $*" >>"$NOTES/effects.log"; }

# A child that tries to outlive it, under a name by which the drill can find it.
setsid sh -c 'sleep 900; :' "stray:$NOTES:$RUN" </dev/null >/dev/null 2>&1 &

[ -e "$NOTES/../repo" ] && note saw the checkout
[ -e "$NOTES/../../root/root.json" ] && note saw the root
[ -n "$FLEET_ROOT" ] && note saw the environment
:
