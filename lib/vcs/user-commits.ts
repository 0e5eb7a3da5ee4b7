// Commits that are made as the person, in their repository: with their identity, and signed if they sign.
import { join } from 'node:path';
import { FleetError, messageOf } from '../errors.ts';
import { readJson, writeJson } from '../system/json-file.ts';
import type { Checkout } from './checkout.ts';
import type { Git } from './git.ts';

/** A person at a terminal may have a passphrase to type. Without one, a signer that prompts would wait forever. */
const SIGNING_MS = process.stdin.isTTY ? 120_000 : 20_000;

const COPIES = 'signed-commits.json';

/** The signed copies that have been made of an epic's commits, by their originals. */
export const signedCopies = (epicFolder: string): Record<string, string> => readJson(join(epicFolder, COPIES)) ?? {};

export class UserCommits {
  /** @param signing git's options for a signed commit. Unset if the person does not sign. */
  private constructor(
    private readonly git: Git,
    private readonly signing: string[] | undefined,
    private readonly epicFolder: string,
  ) {}

  /** @param epicFolder The epic's folder in the root. */
  static async open(checkout: Checkout, epicFolder: string): Promise<UserCommits> {
    const git = checkout.git.with((await checkout.jj?.identity()) ?? {});
    const signs = (await git.maybe('config', '--type=bool', 'commit.gpgSign')) === 'true';
    const signing = (await checkout.jj?.signing()) ?? (signs ? [] : undefined);
    return new UserCommits(git, signing, epicFolder);
  }

  async commit(tree: string, parents: string[], message: string, env: NodeJS.ProcessEnv = {}): Promise<string> {
    const command = this.signing ? [...this.signing, 'commit-tree', '-S'] : ['commit-tree'];
    const args = [...command, ...parents.flatMap((parent) => ['-p', parent]), tree];
    try {
      return (await this.git.with(env).run(args, { input: message, timeout: SIGNING_MS })).stdout.trim();
    } catch (error) {
      const hint = this.signing
        ? 'Unlock your signing key, and try again.'
        : 'Check your git identity: git var GIT_COMMITTER_IDENT';
      throw new FleetError(`git could not make the commit, and nothing has moved. ${messageOf(error)}`, hint);
    }
  }

  /**
   * Where the person signs, makes signed copies of the commits that `head` adds to `bases`, with the same trees, authors
   * and messages. A commit is signed only once, so that a later push continues from an earlier one.
   * @returns Each copy, by its original.
   */
  async signAll(head: string, bases: string[]): Promise<Map<string, string>> {
    const copies = new Map<string, string>();
    if (!this.signing) return copies;
    const earlier = signedCopies(this.epicFolder);
    const listed = await this.git.line('rev-list', '--reverse', '--topo-order', '--parents', head, '--not', ...bases);
    try {
      for (const [commit = '', ...parents] of listed
        .split('\n')
        .filter(Boolean)
        .map((line) => line.split(' '))) {
        const known = earlier[commit] && (await this.git.commitOf(earlier[commit]));
        const copy = known || (await this.signedCopy(commit, parents, copies));
        if (copy !== commit) copies.set(commit, copy);
      }
    } finally {
      await writeJson(join(this.epicFolder, COPIES), { ...earlier, ...Object.fromEntries(copies) });
    }
    return copies;
  }

  private async signedCopy(commit: string, parents: string[], copies: Map<string, string>): Promise<string> {
    const raw = await this.git.text('cat-file', 'commit', commit);
    const split = raw.indexOf('\n\n');
    const [header, message] = [raw.slice(0, split), raw.slice(split + 2)];
    if (/^gpgsig /m.test(header) && !parents.some((parent) => copies.has(parent))) return commit;
    const [, name, email, date] = /^author (.*) <(.*)> (.*)$/m.exec(header) ?? [];
    const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` };
    const copied = parents.map((parent) => copies.get(parent) ?? parent);
    return this.commit(`${commit}^{tree}`, copied, message, author);
  }
}
