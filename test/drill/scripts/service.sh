# The service beside every agent, gate and check. It stays until something ends it.
RUN="service#$(od -An -N4 -tx4 /dev/urandom | tr -d ' ')"
. "$NOTES/../kit/witness.sh"
note starting
[ -e "$FLEET_SERVICE_DIR/data" ] && note saw the data of an earlier service
: >"$FLEET_SERVICE_DIR/data"
hold 'service start'
: >/tmp/served
exec sh -c 'sleep 900; :' "stray:$NOTES:$RUN"
