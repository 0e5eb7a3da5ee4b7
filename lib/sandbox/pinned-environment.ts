// An epic keeps the variables that it was started with, so that no later command changes what its gates see.
import { driverOf, PROGRAM_NAMES, programsOf } from '../agents/drivers.ts';
import type { AgentConfig, Config } from '../config/config.ts';
import type { PinnedEnvironment } from '../domain/policy.ts';
import { FleetError } from '../errors.ts';
import { sha256 } from '../root/blobs.ts';
import { choosesToolchain } from './version-managers.ts';

/** What every sandbox takes from the user without a grant. */
const isAmbient = (name: string): boolean =>
  /^(PATH|LANG|LANGUAGE|LC_[A-Z]+|TZ|ANTHROPIC_MODEL)$/.test(name) || choosesToolchain(name);

const choosesAccount = (name: string): boolean =>
  PROGRAM_NAMES.flatMap(programsOf).some(({ accountVariables }) => accountVariables?.test(name));

const LOGIN = /(^|_)(KEY|TOKEN|SECRET|PASSWORD)(_ID)?$/i;
/** A word, a number or a path. Anything else may hold a secret. */
const PLAIN_VALUE = /^([A-Za-z_-]{0,15}|[\d.:]+|[./~][^:@\s]*)$/;

/** Logins are left out: a key that was renewed has to reach the running epic. */
function isPinned(name: string, { sandbox, agents }: Config): boolean {
  const isGranted = [sandbox, ...Object.values(agents)].some(({ env }) => env.includes(name));
  return isAmbient(name) || (isGranted && !LOGIN.test(name));
}

const digestOf = (name: string, value: string): string => sha256(`${name}=${value}`);

/** A value that may be a secret is recorded by its digest alone. */
export function pinEnvironment(config: Config, env: NodeJS.ProcessEnv): PinnedEnvironment {
  const pinned: PinnedEnvironment = { values: {}, digests: {}, logins: [] };
  for (const [name, value] of Object.entries(env).sort()) {
    if (value && choosesAccount(name)) pinned.logins.push(name);
    if (value === undefined || !isPinned(name, config)) continue;
    if (isAmbient(name) || (PLAIN_VALUE.test(value) && !/pass|pwd|secret/i.test(name))) pinned.values[name] = value;
    else pinned.digests[name] = digestOf(name, value);
  }
  return pinned;
}

/** A login may be renewed, but work does not move to another account because a shell lacks a variable. */
export function requireSameAccount({ logins }: PinnedEnvironment, agent: AgentConfig, env: NodeJS.ProcessEnv): void {
  const missing = logins.filter((name) => driverOf(agent).accountVariables?.test(name) && !env[name]);
  if (missing.length === 0) return;
  throw new FleetError(
    `This work began with ${missing.join(', ')} set, and without that its agent may use another account.`,
    'Export it and resume. To go on without it, and with fleet.yaml as it is now, add --reload.',
  );
}

/** The environments of the commands that a supervisor has served. They are kept only in memory. */
export class UserEnvironment {
  /** The newest value of each variable. */
  latest: NodeJS.ProcessEnv = {};
  private readonly byDigest = new Map<string, string>();

  constructor(env: NodeJS.ProcessEnv) {
    this.learn(env);
  }

  learn(env: NodeJS.ProcessEnv): void {
    this.latest = { ...this.latest, ...env };
    for (const [name, value = ''] of Object.entries(env)) this.byDigest.set(digestOf(name, value), value);
  }

  /** The newest environment, with the pinned variables as they were. */
  pinnedTo(pinned: PinnedEnvironment | undefined, config: Config): NodeJS.ProcessEnv {
    if (!pinned) return this.latest;
    const { values, digests } = pinned;
    const env = Object.fromEntries(Object.entries(this.latest).filter(([name]) => !isPinned(name, config)));
    for (const [name, digest] of Object.entries(digests)) {
      env[name] = this.byDigest.get(digest);
      if (env[name] !== undefined) continue;
      throw new FleetError(
        `This work began with a value of ${name} that Fleet does not store and has not been given since its restart.`,
        `Export that value and resume. To take the present one, and fleet.yaml as it is now, add --reload.`,
      );
    }
    // A program that was missing and has been installed since is found, and hides none that was there.
    const path = [values.PATH, this.latest.PATH].flatMap((entries) => entries?.split(':') ?? []);
    return { ...env, ...values, PATH: [...new Set(path)].join(':') };
  }
}
