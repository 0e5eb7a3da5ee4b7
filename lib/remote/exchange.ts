// The git remote through which the supervisor and its runners pass all that is too large or too private for history.
//
// A bundle is a commit with no files. Its message is its content, encrypted with the root's key, and its parents are
// the commits that are sent with it. Whoever can read the remote sees the code, and no spec, setting or log.
import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import { FleetError, messageOf } from '../errors.ts';
import type { RootIdentity } from '../root/root.ts';
import { EMPTY_TREE, Git, userEnvironment } from '../vcs/git.ts';
import type { Repository } from '../vcs/repository.ts';

const CIPHER = 'aes-256-gcm';
const [NONCE_BYTES, TAG_BYTES] = [12, 16];
/** The first push or fetch of an epic carries its whole history. */
const TRANSFER_MS = 30 * 60_000;
const MAX_TRIES = 4;
const RETRY_PAUSE_MS = 2000;

/** Runs git with the user's credentials, and the remote named `exchange`. Its URL may hold one, so it is no argument. */
export function gitWithExchange(
  url: string,
  cwd: string,
  env: NodeJS.ProcessEnv = {},
): (...args: string[]) => Promise<void> {
  const git = new Git(cwd, { ...userEnvironment(), ...env, GIT_TERMINAL_PROMPT: '0', FLEET_EXCHANGE: url });
  return async (...args) =>
    void (await git.run(['--config-env=remote.exchange.url=FLEET_EXCHANGE', ...args], { timeout: TRANSFER_MS }));
}

/** One epic's refs on the remote. Names are relative to its prefix, and are the same in the private repository. */
export class Exchange {
  private readonly remote: ReturnType<typeof gitWithExchange>;
  private readonly key: Buffer;
  private readonly prefix: string;

  constructor(
    private readonly repository: Repository,
    url: string,
    { id, key }: RootIdentity,
    instanceId: string,
  ) {
    this.remote = gitWithExchange(url, repository.folder, { GIT_DIR: repository.gitDir });
    // The label is part of the key, so it stays as the first release had it.
    this.key = Buffer.from(hkdfSync('sha256', key, '', 'fleet parcel', 32));
    this.prefix = `refs/fleet/${id}/${instanceId}`;
  }

  /** @returns The bundle's commit. */
  pack(assignment: string, content: unknown, commits: string[] = []): Promise<string> {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.key, nonce).setAAD(Buffer.from(assignment));
    const sealed = [cipher.update(gzipSync(JSON.stringify(content))), cipher.final()];
    const message = Buffer.concat([nonce, cipher.getAuthTag(), ...sealed]).toString('base64');
    return this.repository.git.commitTree(EMPTY_TREE, [...new Set(commits)], `Fleet bundle\n\n${message}\n`);
  }

  /** The contents of a bundle, and of those that it follows, back to but without `since`. Oldest first. */
  async unpack<T>(assignment: string, bundle: string, since = `${bundle}^@`): Promise<T[]> {
    if (bundle === since) return [];
    const log = ['log', '-z', '--first-parent', '--reverse', '--format=%b', bundle, '--not', since, '--'];
    return (await this.repository.git.list(...log)).map((message) => this.open<T>(assignment, message));
  }

  /** Where a name pointed when it was last fetched. */
  tip(name: string): Promise<string | undefined> {
    return this.repository.git.commitOf(`${this.prefix}/${name}`);
  }

  push(commit: string, name: string): Promise<void> {
    return this.transfer('push', '--no-signed', '--no-follow-tags', 'exchange', `+${commit}:${this.prefix}/${name}`);
  }

  /** The name may have one `*`. */
  fetch(name: string): Promise<void> {
    const ref = `${this.prefix}/${name}`;
    const options = ['--no-tags', '--no-prune', '--no-write-fetch-head', '--update-shallow'];
    return this.transfer('fetch', ...options, 'exchange', `+${ref}:${ref}`);
  }

  /** Deletes an assignment's bundles from the remote. */
  discard(assignment: string): Promise<void> {
    return this.transfer('push', '--no-signed', '--prune', 'exchange', `refs/nothing/*:${this.prefix}/${assignment}/*`);
  }

  private open<T>(assignment: string, message: string): T {
    const bytes = Buffer.from(message, 'base64');
    try {
      const decipher = createDecipheriv(CIPHER, this.key, bytes.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES });
      decipher.setAAD(Buffer.from(assignment)).setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
      const packed = Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]);
      return JSON.parse(gunzipSync(packed).toString()) as T;
    } catch {
      throw new FleetError(
        `${this.prefix}/${assignment} on the runners' git remote holds a commit that this fleet did not make.`,
        'Check who else can push to runners.remote.',
      );
    }
  }

  private async transfer(verb: 'push' | 'fetch', ...args: string[]): Promise<void> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.remote(verb, '--quiet', '--no-recurse-submodules', ...args);
      } catch (error) {
        if (tries === MAX_TRIES) throw new Error(`The runners' git remote failed: ${gitSaid(error)}`);
      }
      await sleep(RETRY_PAUSE_MS);
    }
  }
}

/** git's own message, without the command line that comes before it. */
export const gitSaid = (error: unknown): string => messageOf(error).replace(/^git .*?: /, '');
