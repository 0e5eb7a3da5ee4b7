// Short, trusted programs, such as git and jj. No shell is involved.
import { fork, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { codeOf, messageOf } from '../errors.ts';
import { AwakeTimer } from './awake-timer.ts';
import { builtFile } from './package.ts';
import { endTree, watchForStall } from './stall.ts';

export interface RunOptions {
  cwd?: string;
  /** The whole environment. By default, this process's own. */
  env?: NodeJS.ProcessEnv;
  input?: string;
  /** Exit codes besides 0 that are a result and not an error. */
  allow?: number[];
  /** In awake time. A call that has one may spend all of it waiting, for a person or a network. */
  timeout?: number;
  /** For how long a call with no `timeout` may do nothing, in awake time. */
  idleMs?: number;
}

export interface Output {
  stdout: string;
  stderr: string;
  code: number;
}

export interface Call extends RunOptions {
  program: string;
  args: string[];
}

/** Plain data, since it may come from another process. */
export type CallResult = Output | { stderr: string; fault: string; errno?: string };

/** Half of what a string can hold. */
const OUTPUT_CHARS = 1 << 28;

const IDLE_MS = 60_000;
/** Ends a program that is busy and gets nowhere. */
const LONGEST_MS = 2 * 3_600_000;
/** How often the helper process sends a heartbeat while it has calls. */
export const HEARTBEAT_MS = 1000;
const SILENCE_MS = 30_000;
/** The helper computes next to nothing, and the less memory it has, the quicker it starts a program. */
const HELPER_FLAGS = ['--no-opt', '--max-semi-space-size=1', '--v8-pool-size=1'];

let execute = executeHere;

export async function run(program: string, args: string[], options: RunOptions = {}): Promise<Output> {
  const outcome = await execute({ ...options, program, args, env: options.env ?? { ...process.env } });
  if ('code' in outcome && (outcome.code === 0 || options.allow?.includes(outcome.code))) return outcome;
  const { fault, errno } = 'code' in outcome ? { fault: `it exited with code ${outcome.code}` } : outcome;
  const failure = new Error(`${program} ${args.join(' ').slice(0, 300)}: ${outcome.stderr.trim() || fault}`);
  throw Object.assign(failure, { code: errno });
}

/** Gives the program this process's terminal as its own. @returns Its exit code. */
export async function runInTerminal(
  program: string,
  args: string[],
  options: Pick<RunOptions, 'cwd' | 'env'>,
): Promise<number> {
  const { execa } = await import('execa');
  return (await execa(program, args, { ...options, extendEnv: false, stdio: 'inherit', reject: false })).exitCode ?? 1;
}

/** Not with execa, which takes longer to load than Node takes to start, and longer for a call than most git commands. */
export async function executeHere({ program, args, cwd, env, input, ...limits }: Call): Promise<CallResult> {
  let timer: AwakeTimer | undefined;
  let unwatch: (() => void) | undefined;
  try {
    const child = spawn(program, args, { cwd, env, stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'] });
    // A program need not read its input.
    child.stdin?.on('error', () => undefined).end(input);
    const { timeout, idleMs = IDLE_MS } = limits;
    const limitMs = timeout ?? LONGEST_MS;
    const output = { stdout: '', stderr: '' };
    const result = await new Promise<CallResult>((resolve, reject) => {
      const giveUp = (fault: string, errno = 'ETIMEDOUT'): void => resolve({ stderr: '', fault, errno });
      timer = new AwakeTimer(limitMs, () => giveUp(`it timed out after ${limitMs / 1000} s`));
      const onStall = (): void => giveUp(`it did nothing for ${idleMs / 1000} s, and was ended`);
      if (child.pid && timeout === undefined) unwatch = watchForStall(child.pid, idleMs, onStall);
      child.on('error', reject).once('close', (code, signal) => {
        resolve(code === null ? { stderr: output.stderr, fault: `it was killed by ${signal}` } : { ...output, code });
      });
      for (const name of ['stdout', 'stderr'] as const) {
        child[name]?.setEncoding('utf8').on('data', (text: string) => {
          if (output[name].length > OUTPUT_CHARS) giveUp('it printed too much', 'ENOBUFS');
          else output[name] += text;
        });
      }
    });
    // A descendant that has left the tree may still hold them.
    for (const stream of child.stdio) stream?.destroy();
    if (child.pid && child.exitCode === null && child.signalCode === null) await endTree(child.pid);
    return result;
  } catch (error) {
    // Node blames the program for a missing folder too.
    const fault = cwd && !existsSync(cwd) ? `the folder ${cwd} is missing` : messageOf(error);
    return { stderr: '', fault, errno: codeOf(error) };
  } finally {
    timer?.stop();
    unwatch?.();
  }
}

/**
 * From now on a small helper process starts what is `run`. Node starts a program by copying itself, which for a process
 * as large as a supervisor takes longer than most git commands do, and stops its event loop meanwhile.
 *
 * A helper that has calls and is silent for `silenceMs` of awake time is ended with its programs, and replaced. Those
 * calls fail, for their activities to be retried.
 * @returns Rejects if the helper dies. What it started may still run then, so the caller must end its whole group.
 */
export function delegateRuns(silenceMs = SILENCE_MS): Promise<never> {
  return new Promise((_, reject) => {
    let calls = 0;
    const startHelper = (): void => {
      const helper = fork(builtFile('lib/system/run-helper.js'), {
        env: {},
        execArgv: HELPER_FLAGS,
        serialization: 'advanced',
      });
      const waiting = new Map<number, (outcome: CallResult) => void>();
      let silence: AwakeTimer | undefined;
      const replace = async (): Promise<void> => {
        helper.removeAllListeners().on('error', () => undefined);
        startHelper();
        if (helper.pid) await endTree(helper.pid);
        const fault = 'the helper process that ran it stopped answering, and was replaced';
        for (const resolve of waiting.values()) resolve({ stderr: '', fault, errno: 'ETIMEDOUT' });
      };
      helper.on('error', reject);
      helper.once('exit', () => reject(new Error('The helper process that runs git and jj has ended.')));
      helper.on('message', ([id, outcome]: [number, CallResult]) => {
        waiting.get(id)?.(outcome);
        waiting.delete(id);
        if (waiting.size > 0) silence?.restart();
        else silence?.stop();
      });
      execute = (call) =>
        new Promise((resolve) => {
          if (waiting.size === 0) silence = new AwakeTimer(silenceMs, () => void replace().catch(reject));
          waiting.set(++calls, resolve);
          helper.send([calls, call]);
        });
    };
    startHelper();
  });
}
