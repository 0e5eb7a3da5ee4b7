# A scripted agent for the `command` driver: agent.sh SCRIPTS NOTES NAME
# It runs the first of SCRIPTS/TASK (for an edit), SCRIPTS/STEP-NAME and SCRIPTS/STEP that exists. A script can use
# $CALL (1 for its first run), $PROMPT (a file), $NOTES (a folder that the test can read) and `await NAME`.
scripts=$1 NOTES=$2 name=$3
subject=$FLEET_STEP
[ "$FLEET_STEP" = edit ] && subject=${FLEET_TASK:-edit}

CALL=1
while ! mkdir "$NOTES/$subject#$CALL" 2>/dev/null; do
  [ -d "$NOTES/$subject#$CALL" ] || exit 70
  CALL=$((CALL + 1))
done
PROMPT="$NOTES/$subject#$CALL/prompt"
cat >"$PROMPT.part"
mv "$PROMPT.part" "$PROMPT"

await() { while [ ! -e "$NOTES/$1.signal" ]; do sleep 0.05; done; }

for script in "$subject-$name" "$subject" "$FLEET_STEP"; do
  if [ -e "$scripts/$script" ]; then
    . "$scripts/$script"
    exit
  fi
done
echo "no script for $subject" >&2
exit 70
