# One turn of a task or of the node. It adds one line to its own file, so git shows which runs counted.
RUN="$subject#$CALL"
. "$scripts/witness.sh"
own=${FLEET_TASK:-node}.txt
touch "$own"
got=$(grep -o 'letter-[a-z0-9-]*' "$PROMPT" | sort -u | paste -sd ' ')
turn=$(($(wc -l <"$own") + 1))
note began "${FLEET_NODE}" "${FLEET_ATTEMPT:-1}.$turn"
echo "$RUN $got" >>"$own"

case $FLEET_TASK in
  clash-*) grep -qsx "$FLEET_TASK" shared.log || echo "$FLEET_TASK" >>shared.log ;;
  # Each is green alone, and the gate is red with both.
  rival-*) ls ./*.claim >/dev/null 2>&1 || touch "$FLEET_TASK.claim" ;;
  asker*) [ "$turn" = 1 ] && echo 'FLEET-ASK: Which way?' ;;
esac
sleep 0.4
note finished "$got"
