// An epic keeps the variables that it was started with, so that no later command changes what its gates see.
import type { Config } from '../core/config.ts';
import { isCredentialName, secretValues } from '../core/credentials.ts';
import { FleetError } from '../core/errors.ts';
import type { PinnedEnvironment } from '../core/policy.ts';
import { sha256 } from '../host/blobs.ts';
import { choosesToolchain } from '../host/sandbox/managers.ts';

/** What every sandbox takes from the user without a grant. */
const isAmbient = (name: string): boolean => /^(PATH|LANG|LANGUAGE|LC_[A-Z]+|TZ)$/.test(name) || choosesToolchain(name);

/** Logins are left out: a key that was renewed has to reach the running epic. */
function isPinned(name: string, { sandbox, agents }: Config): boolean {
  const isGranted = [sandbox, ...Object.values(agents)].some(({ env }) => env.includes(name));
  return isAmbient(name) || (isGranted && !isCredentialName(name));
}

const digestOf = (name: string, value: string): string => sha256(`${name}=${value}`);

/** A value that may be a secret is recorded by its digest alone. */
export function pinEnvironment(config: Config, env: NodeJS.ProcessEnv): PinnedEnvironment {
  const pinned: PinnedEnvironment = { values: {}, digests: {} };
  for (const [name, value] of Object.entries(env).sort()) {
    if (value === undefined || !isPinned(name, config)) continue;
    if (isAmbient(name) || secretValues({ [name]: value }).length === 0) pinned.values[name] = value;
    else pinned.digests[name] = digestOf(name, value);
  }
  return pinned;
}

/** The environments of the commands that a supervisor has served. They are held in memory alone. */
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
        `Export that value of ${name} and resume, or take the present one with: fleet resume --reload`,
      );
    }
    // A program that was missing and has been installed since is found, and hides none that was there.
    const path = [values.PATH, this.latest.PATH].flatMap((entries) => entries?.split(':') ?? []);
    return { ...env, ...values, PATH: [...new Set(path)].join(':') };
  }
}
