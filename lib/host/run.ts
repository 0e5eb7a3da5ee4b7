// Short, trusted programs, such as git and jj. No shell is involved.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import type * as Execa from 'execa';
import { messageOf } from '../core/errors.ts';
import { builtFile } from './package.ts';

export interface RunOptions {
  cwd?: string;
  /** The whole environment. By default, this process's own. */
  env?: NodeJS.ProcessEnv;
  input?: string;
  /** Exit codes besides 0 that are an answer and not a fault. */
  allow?: number[];
  timeout?: number;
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
export type Outcome = Output | { stderr: string; fault: string; errno?: string };

/** Half of what a string can hold. */
const OUTPUT_CHARS = 1 << 28;

/** It takes longer to load than Node takes to start, and many commands run no program. */
const loadExeca = (): Promise<typeof Execa> => import('execa');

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
  const { execa } = await loadExeca();
  return (await execa(program, args, { ...options, extendEnv: false, stdio: 'inherit', reject: false })).exitCode ?? 1;
}

export async function executeHere({ program, args, cwd, env, input, timeout }: Call): Promise<Outcome> {
  const { execa } = await loadExeca();
  try {
    const result = await execa(program, args, {
      ...{ cwd, env, timeout, extendEnv: false, reject: false, stripFinalNewline: false, maxBuffer: OUTPUT_CHARS },
      ...(input === undefined ? { stdin: 'ignore' } : { input }),
      cleanup: false,
    });
    const { stdout, stderr, exitCode: code } = result;
    if (code !== undefined && !result.timedOut && !result.isMaxBuffer) return { stdout, stderr, code };
    return { stderr, fault: result.shortMessage ?? '', errno: result.code };
  } catch (error) {
    // It refuses an argument with a NUL byte.
    return { stderr: '', fault: messageOf(error) };
  }
}

/**
 * From now on a small helper process starts what is `run`. Node starts a program by copying itself, which for a process
 * as large as a supervisor takes longer than most git commands do, and stops its event loop meanwhile.
 * @returns Rejects if the helper ends. What it started may still run then, so the caller must end its whole group.
 */
export async function delegateRuns(): Promise<never> {
  const helper = fork(builtFile('lib/host/run-helper.js'), { env: {}, execArgv: [], serialization: 'advanced' });
  const waiting = new Map<number, (outcome: Outcome) => void>();
  let calls = 0;
  helper.on('message', ([id, outcome]: [number, Outcome]) => {
    waiting.get(id)?.(outcome);
    waiting.delete(id);
  });
  execute = (call) =>
    new Promise((resolve) => {
      waiting.set(++calls, resolve);
      helper.send([calls, call]);
    });
  await once(helper, 'exit');
  throw new Error('The helper process that runs git and jj has ended.');
}
