import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Running, start } from '../../system/process.ts';

// No --new-session: the sandbox must stay in the process group that the watchdog kills.
const ISOLATION = ['--unshare-all', '--die-with-parent', '--cap-drop', 'ALL'];

/** bwrap could not build the sandbox, so the program never ran. */
export class LaunchError extends Error {}

/**
 * Runs a command under bwrap, and resolves once the sandbox is ready. The options, which hold the environment, travel
 * through a pipe: every user of the machine can read a command line.
 *
 * @param prelude A shell command that must succeed inside first.
 */
export async function launch(bwrap: string, options: string[], command: string[], prelude = ':'): Promise<Running> {
  if (options.some((option) => option.includes('\0'))) throw new LaunchError('a path or a variable holds a NUL byte');
  const script = `${prelude} && echo ready >&6 && exec "$@" 6>&-`;
  const { pipes, ...running } = start(
    ['/usr/bin/env', '-i', bwrap, '--args', '4', '--info-fd', '5', '/bin/sh', '-c', script, 'fleet', ...command],
    { cwd: '/', env: {}, pipes: 3 },
  );
  const [input, ...answers] = pipes;
  input?.end([...ISOLATION, ...options, ''].join('\0')).resume();
  const [info = '', ready] = await Promise.all(answers.map((pipe) => text(pipe).catch(() => '')));
  const init = /"child-pid": (\d+)/.exec(info)?.[1];
  const exit = running.exit.then(async (code) => {
    // bwrap does not wait for the sandbox's first process, which is the last to end and takes the mounts with it.
    while (init && isAlive(init)) await sleep(1);
    return code;
  });
  if (ready) return { ...running, exit };
  const [cause, code] = await Promise.all([text(running.stderr), exit]);
  throw new LaunchError(cause.trim() || `bwrap ended with code ${code}`);
}

function isAlive(pid: string): boolean {
  try {
    return /^State:\s+[^ZX\s]/m.test(readFileSync(`/proc/${pid}/status`, 'utf8'));
  } catch {
    return false;
  }
}
