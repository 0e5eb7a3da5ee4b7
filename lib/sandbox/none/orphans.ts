// Without a PID namespace, a child that starts a session of its own survives the kill of its parent's group. Agent
// programs start their shell commands that way. Such a child still inherits the environment, so it is found by that.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { blankInherited } from '../../system/descriptors.ts';
import type { Environment } from '../../system/process.ts';

const VARIABLE = 'FLEET_PROCESS_TAG';

/** Prints the group of each process that carries the tag in `$1`. The brackets keep the search from finding itself. */
const FIND =
  process.platform === 'linux'
    ? `printf '%s\\n' /proc/[0-9]*/environ | xargs grep -lsF "${VARIABLE}=$1" |
      while read -r file; do read -r stat <"\${file%/*}/stat" && set -- \${stat##*) } && echo "$3"; done`
    : `ps axeww -o pgid=,command= | awk "/${VARIABLE}[=]$1/ { print \\$1 }"`;

// It waits on a pipe that only this process holds, so it also acts if this process is killed. Killing whole groups
// also reaches the children that cleared their environment.
const WATCHDOG = `trap '' HUP INT QUIT TERM; read -r _; rounds=0
while found=$(${FIND}); [ -n "$found" ] && [ $((rounds += 1)) -le 100 ]; do
  for group in $found; do [ "$group" -gt 1 ] && kill -s KILL -- "-$group"; done
done`;

export interface OrphanWatchdog {
  /** To add to the environment of the program. */
  env: Environment;
  /** Kills every process that has that environment, and resolves once they are gone. */
  killAll(): Promise<void>;
}

export async function startOrphanWatchdog(): Promise<OrphanWatchdog> {
  const tag = randomUUID();
  const watchdog = spawn('/bin/sh', ['-c', WATCHDOG, 'fleet-orphan-watchdog', tag], {
    cwd: '/',
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    detached: true,
    stdio: blankInherited(['pipe', 'ignore', 'ignore']),
  });
  await once(watchdog, 'spawn');
  const exit = once(watchdog, 'exit');
  return {
    env: { [VARIABLE]: tag },
    async killAll() {
      watchdog.stdin?.destroy();
      await exit;
    },
  };
}
