// A refresh token works once, so none enters a sandbox: an agent gets only the access token. When that expires, the
// program itself renews the login on the host, one at a time, and saves it in its file or the Keychain as it always does.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { lock } from 'proper-lockfile';
import { messageOf } from '../../errors.ts';
import { run } from '../../system/run.ts';
import type { Turn } from '../driver.ts';
import type { ProgramPing, ProgramProtocol } from '../program/agent-program.ts';
import type { Access, Subscription } from './access.ts';

const MARGIN = 5 * 60_000;
const PING_TIMEOUT = 60_000;
const LOCK = {
  realpath: false,
  // A ping outlives a Fleet that is killed, so the lock must too.
  stale: PING_TIMEOUT,
  retries: { retries: 3000, factor: 1, minTimeout: 100 },
  onCompromised: () => undefined,
};

const isDue = (subscription?: Subscription): subscription is Subscription =>
  subscription !== undefined && subscription.expiresAt < Date.now() + MARGIN;

/** If renewing fails, the old token is used: the turn then shows whether the login or the network is at fault. */
export async function renewedAccess(
  read: () => Promise<Access>,
  ping: NonNullable<ProgramProtocol['ping']>,
  command: string[],
  turn: Turn,
): Promise<Access> {
  const access = await read();
  if (!isDue(access.subscription)) return access;
  try {
    const release = await lock(`${access.subscription.file}.fleet`, LOCK);
    try {
      if (isDue((await read()).subscription)) await runPing(command, ping(access), turn.userEnv);
    } finally {
      await release();
    }
  } catch (error) {
    turn.report({ type: 'log', text: `Could not renew the login: ${messageOf(error)}\n` });
  }
  return read();
}

/**
 * Whether a refused key or token had only expired or been replaced since the turn began, so that a new turn will do
 * better. A key that a command fetches is often good for an hour or less.
 */
export function hasExpired(used: Access, current: Access, startedAt: number): boolean {
  if (current.secrets.some((secret) => !used.secrets.includes(secret))) return true;
  return isDue(used.subscription) && used.subscription.expiresAt > startedAt;
}

/** The prompt is fixed and the folder is empty, so nothing that an agent or a repository wrote is involved. */
async function runPing(
  [program = '', ...leading]: string[],
  { args, env }: ProgramPing,
  userEnv: NodeJS.ProcessEnv,
): Promise<void> {
  const cwd = await mkdtemp(join(tmpdir(), 'fleet-login-'));
  const options = { cwd, env: { ...userEnv, ...env, PWD: cwd }, input: 'Reply with OK.', timeout: PING_TIMEOUT };
  await run(program, [...leading, ...args], options).finally(() => rm(cwd, { recursive: true, force: true }));
}
