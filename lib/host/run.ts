// Short, trusted programs, such as git and jj. No shell is involved.
import { execFile, fork, spawn } from 'node:child_process';
import { once } from 'node:events';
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

/** How long a program that is out of time has to clean up. */
const GRACE_MS = 5000;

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
  const [code] = (await once(spawn(program, args, { ...options, stdio: 'inherit' }), 'exit')) as [number | null];
  return code ?? 1;
}

export function executeHere({ program, args, cwd, env, input, timeout }: Call): Promise<Outcome> {
  const limits = { maxBuffer: 1 << 28, timeout: timeout && timeout + GRACE_MS, killSignal: 'SIGKILL' as const };
  return new Promise<Outcome>((resolve) => {
    const child = execFile(program, args, { cwd, env, ...limits }, (error, stdout, stderr) => {
      clearTimeout(timer);
      const code = error ? error.code : 0;
      if (typeof code === 'string') resolve({ stderr, fault: error?.message ?? code, errno: code });
      else if (child.killed) resolve({ stderr, fault: `it timed out after ${timeout} ms` });
      else if (typeof code === 'number') resolve({ stdout, stderr, code });
      else resolve({ stderr, fault: `it was killed by ${child.signalCode}` });
    });
    const timer = timeout ? setTimeout(() => child.kill(), timeout) : undefined;
    // A program need not read its input.
    child.stdin?.on('error', () => undefined).end(input);
  }).catch(({ message, code }: NodeJS.ErrnoException) => ({ stderr: '', fault: message, errno: code }));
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
