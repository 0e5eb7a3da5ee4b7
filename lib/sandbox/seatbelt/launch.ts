// macOS has no PID namespace, and nothing outside a sandbox can tell which processes are in it. But a process inside
// can signal those and no others. So two shells stay beside the program, each in a process group of its own: the
// sweeper, outside, lists the processes that are newer than the sandbox, and the reaper, inside, kills those that it can.
import { text } from 'node:stream/consumers';
import { FleetError } from '../../errors.ts';
import { type Environment, type Running, start } from '../../system/process.ts';
import { shellWord } from '../../text/shell-quote.ts';
import { exportLine, holdsNul, WITH_VARIABLES } from '../variables-line.ts';

/** Only bash makes process groups without a terminal. With a socket as its input, it would read ~/.bashrc. */
const bash = (script: string, name: string): string[] => ['/bin/bash', '--norc', '-c', script, name];
const inOwnGroup = (script: string, name: string, rest: string): string =>
  `(cd /; set -m; trap '' HUP INT QUIT TERM PIPE; ${bash(script, name).map(shellWord).join(' ')} ${rest} 2>/dev/null &)`;

/** The start time tells a process from an earlier one with its pid. */
const LIST = `ps -A -o stat=,pid=,lstart= | awk '$1 !~ /^Z/ { $1 = ""; print }'`;

// It waits on a pipe that only Fleet holds, so it also acts if Fleet is killed. A process can start another and exit
// between a listing and the kill, so one round in which nothing was killed proves little.
const SWEEPER = `before=$(${LIST}); echo $$; read -r _ <&4; quiet=0 rounds=0
while [ $quiet -lt 3 ] && [ $((rounds += 1)) -le 200 ]; do
  echo $(${LIST} | grep -vxF -e "$before" | awk '{ print $1 }')
  read -r -t 30 killed || break
  if [ "$killed" = 0 ]; then quiet=$((quiet + 1)); else quiet=0; fi
done
rm -rf "$1"`;

const REAPER = `while read -r pids; do
  killed=0
  for pid in $pids; do [ "$pid" != $$ ] && kill -s KILL "$pid" && killed=1; done
  echo $killed
done`;

// 6 and 7 are the reaper's ends of two pipes, and 8 and 9 the sweeper's. Opening 3 first keeps the others from blocking.
// Descriptors are closed in a step of their own: the bash of macOS would leave copies of them to the next program.
const OUTSIDE = `set -e; folder=$1; shift
mkfifo "$folder/pids" "$folder/answers"
exec 3<>"$folder/pids" 6<"$folder/pids" 9>"$folder/pids"
exec 3<>"$folder/answers" 8<"$folder/answers" 7>"$folder/answers" 3<&-
rm "$folder/pids" "$folder/answers"
${inOwnGroup(SWEEPER, 'fleet-sweeper', '"$folder" <&8 >&9 5>&- 6<&- 7>&- 8<&- 9>&-')}
exec 4<&- 8<&- 9>&-; exec "$@"`;

// A reaper that could signal the sweeper could kill the user's other programs too, so then none is started.
const INSIDE = `read -r sweeper <&6 || exit
if kill -s CONT "$sweeper" 2>/dev/null; then echo 'a program in it can signal those outside' >&2; exit 1; fi
${inOwnGroup(REAPER, 'fleet-reaper', '<&6 >&7 5>&- 6<&- 7>&-')}
echo ready >&5 && exec 5>&- 6<&- 7>&- && exec "$@"`;

export interface SeatbeltLaunch {
  /** The words that put a command in the sandbox. */
  confine: string[];
  cwd: string;
  env: Environment;
  /** An empty folder, which is removed with the sandbox. */
  temporary: string;
}

/** Resolves once the sandbox is ready. */
export async function launch(command: string[], { confine, cwd, env, temporary }: SeatbeltLaunch): Promise<Running> {
  if (holdsNul(env)) throw didNotStart('a variable holds a NUL byte');
  const inside = [...bash(INSIDE, 'fleet'), ...WITH_VARIABLES, ...command];
  const { pipes, ...running } = start([...bash(OUTSIDE, 'fleet'), temporary, ...confine, ...inside], {
    cwd,
    env: { PATH: '/usr/bin:/bin', TZ: 'UTC' },
    pipes: 2,
  });
  running.stdin.write(exportLine(env));
  const [swept, ready] = pipes.map((pipe) => text(pipe).catch(() => ''));
  const exit = running.exit.then(async (code) => {
    pipes[0]?.end();
    await swept;
    return code;
  });
  if (await ready) return { ...running, exit };
  const [cause, code] = await Promise.all([text(running.stderr), exit]);
  throw didNotStart(cause.trim() || `sandbox-exec ended with code ${code}`);
}

export const didNotStart = (cause: string): FleetError =>
  new FleetError(
    `The sandbox did not start: ${cause}`,
    'macOS allows no sandbox inside another, so start Fleet from a plain terminal. Then: fleet doctor',
  );
