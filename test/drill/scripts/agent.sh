# One turn of a task or of the node. It adds one line to its own file, so git shows which runs counted.
RUN="$subject#$CALL"
. "$scripts/witness.sh"
own=${FLEET_TASK:-node}.txt
touch "$own"
got=$(grep -o 'letter-[a-z0-9-]*' "$PROMPT" | sort -u | paste -sd ' ')
found=$(cut -d ' ' -f 1 "$own" | paste -sd ' ')

# What is left to do is read off the workspace, so a turn that Fleet runs for no reason has none.
if [ -z "$found" ]; then job=write
elif grep -qs '^<<<<<<<' shared.log; then job=resolve
elif [ "$(ls | grep -c '\.claim$')" -gt 1 ]; then job=yield
elif [ -e slip.broken ] && [ -n "$FLEET_REPAIR" ]; then job=repair
elif grep -qsx draft legal/terms && [ -n "$FLEET_REPAIR" ]; then job=insist
else job=read
fi
note began "$FLEET_NODE" "$job" "$found"
echo "$RUN $got" >>"$own"

case $job:$FLEET_TASK in
  write:clash-*) echo "$FLEET_TASK" >>shared.log ;;
  resolve:*) sed -i '/^[<=>]/d' shared.log ;;
  # Each is green alone, and the gate is red with both.
  write:rival-*) ls ./*.claim >/dev/null 2>&1 || touch "$FLEET_TASK.claim" ;;
  yield:*) rm "$FLEET_TASK.claim" ;;
  write:slip) touch slip.broken ;;
  repair:*) rm slip.broken ;;
  write:guarded) mkdir legal && echo draft >legal/terms ;;
  insist:*) echo final >legal/terms ;;
  write:asker) echo 'FLEET-ASK: Which way?' ;;
esac
sleep 0.4
note finished "$got"
