// Programs that run for a long time: agents, gates, servers and the supervisor.
import {
  type ChildProcess,
  type ChildProcessByStdio,
  type ChildProcessWithoutNullStreams,
  execFile,
  execFileSync,
  spawn,
} from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { constants } from 'node:os';
import { type Duplex, PassThrough, type Readable, type Writable } from 'node:stream';
import { codeOf } from '../errors.ts';
import { blankInherited, outputPipe } from './descriptors.ts';

export type Environment = Record<string, string>;

export interface Running {
  pid: number;
  stdin: Writable;
  /** Both streams must be read, or the program blocks. */
  stdout: Readable;
  stderr: Readable;
  /** The exit code, or 128 plus the signal's number. By then the program's process group has been killed. */
  exit: Promise<number>;
  kill(): void;
}

export interface ProcessOptions {
  cwd?: string;
  env: Environment;
  /** How many more pipes the program gets, as descriptors 4 and up. At most three. */
  pipes?: number;
  /** Gives a Node program a message channel, after its pipes. It counts as one of the three. */
  ipc?: boolean;
}

export interface Started extends Running {
  pipes: Duplex[];
  channel: Pick<ChildProcess, 'send' | 'once'>;
}

// The watchdog blocks on a pipe that only this process holds. However this process ends, the pipe closes and the
// watchdog kills its group. It is no child of the program, which may wait for all of those, and it ignores what the
// program may send to its own group. `exec` keeps the pid, so the caller sees the program's own.
const WATCHDOG = '(trap "" HUP INT QUIT TERM; (read -r _ <&3; kill -s KILL 0) &) >/dev/null 2>&1 4>&- 5>&- 6>&-';
// In one step, the old bash that is /bin/sh on macOS would leave the program a copy of the descriptor.
const WITH_WATCHDOG = `${WATCHDOG} && exec 3<&- && exec "$@"`;

/** Names the processes that this one started with a watchdog, for a successor to find. The first release used this tag too. */
export const watchdogTag = (pid: number): string => `fleet-tether-${pid}`;

/** Starts a program in a process group of its own, which cannot outlive the program or this process. */
export function start(command: string[], { cwd, env, pipes = 0, ipc = false }: ProcessOptions): Started {
  const [out, err] = [outputPipe(makeFifos), outputPipe(makeFifos)];
  const stdio = blankInherited([
    'pipe',
    out?.end ?? 'pipe',
    err?.end ?? 'pipe',
    ...Array<'pipe'>(1 + pipes).fill('pipe'),
    ...(ipc ? (['ipc'] as const) : []),
  ]);
  const args = ['-c', WITH_WATCHDOG, watchdogTag(process.pid), ...command];
  let child: ChildProcessWithoutNullStreams;
  try {
    child = spawn('/bin/sh', args, { cwd, env, detached: true, stdio }) as ChildProcessWithoutNullStreams;
  } finally {
    for (const pipe of [out, err]) if (pipe) closeSync(pipe.end);
  }
  const { pid, stdin } = child;
  child.on('error', () => undefined);
  if (pid === undefined) throw new Error(`could not start ${command[0]} in ${cwd ?? process.cwd()}`);
  // A program need not read its input.
  for (const stream of child.stdio) stream?.on('error', () => undefined);
  let killed = false;
  const kill = (): void => {
    if (!killed) signal(-pid, 'SIGKILL');
    killed = true;
  };
  const exit = new Promise<number>((resolve) => {
    child.once('exit', (code, name) => {
      kill();
      resolve(code ?? 128 + (name ? constants.signals[name] : 0));
    });
  });
  const [stdout, stderr] = [relay(out?.reader ?? child.stdout, exit), relay(err?.reader ?? child.stderr, exit)];
  return { pid, stdin, stdout, stderr, exit, kill, pipes: child.stdio.slice(4, 4 + pipes) as Duplex[], channel: child };
}

/** Starts a program in this process's own group, and so under its watchdog. It shares this process's stderr. */
export function startInOwnGroup([program = '', ...args]: string[]): ChildProcessByStdio<null, Readable, null> {
  return spawn(program, args, { stdio: ['ignore', 'pipe', 'inherit'] });
}

/**
 * For where `run` will not do: for `ps`, with which it watches its own programs, and where it takes too long to load.
 * Exit code 1 means no match.
 */
export function outputOf([program = '', ...args]: string[], env: NodeJS.ProcessEnv): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(program, args, { env, timeout: 60_000, maxBuffer: Infinity }, (error: Error | null, stdout) =>
      error && (error as { code?: unknown }).code !== 1 ? reject(error) : resolve(stdout),
    );
  });
}

function makeFifos(paths: string[]): void {
  execFileSync('mkfifo', paths, { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` }, stdio: 'pipe' });
}

const DRAIN_MS = 1000;

/** Keeps output for a reader who comes after the exit, and ends even if a child that left the group holds the pipe. */
function relay(source: Readable, exit: Promise<unknown>): Readable {
  const output = source.pipe(new PassThrough(), { end: false });
  source.once('close', () => output.end());
  void exit.then(() => {
    source.unpipe(output);
    source.on('data', (chunk) => output.write(chunk)).resume();
    // An immediate runs after pending reads, however late the timer fired.
    setTimeout(() => setImmediate(() => source.destroy()), DRAIN_MS).unref();
  });
  return output;
}

/** Starts a program that outlives this process, with its output appended to a file. Resolves with how it ended. */
export async function daemon(command: [string, ...string[]], options: { cwd: string; log: string }): Promise<string> {
  const log = openSync(options.log, 'a', 0o600);
  const [program, ...args] = command;
  const child = spawn(program, args, { cwd: options.cwd, detached: true, stdio: ['ignore', log, log] });
  closeSync(log);
  child.unref();
  await once(child, 'exit');
  return child.signalCode ?? `exit code ${child.exitCode}`;
}

/** Makes the short programs that a group leader `run`s end with it. They get SIGTERM, so git removes its lock files. */
export function watchOwnGroup(): void {
  // A suspended process handles the signal only once it is continued.
  const script = 'read -r _; trap "" TERM; kill -s TERM -- "-$0"; kill -s CONT -- "-$0"';
  const watchdog = spawn('/bin/sh', ['-c', script, String(process.pid)], {
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  watchdog.unref();
}

/** Signals a process, or a group if `pid` is negative. One that is already gone is no error. */
export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    // macOS gives this for a group whose members have all exited, until they are collected.
    const isEmptyGroup = process.platform === 'darwin' && pid < 0 && codeOf(error) === 'EPERM';
    if (codeOf(error) !== 'ESRCH' && !isEmptyGroup) throw error;
  }
}
