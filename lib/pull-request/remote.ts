// The git remote that an epic's pull request is on. Everything here runs as the user, with their logins.
import { join } from 'node:path';
import { epicBranch, refName, shortCommit } from '../domain/ids.ts';
import type { Base } from '../domain/records.ts';
import { FleetError } from '../errors.ts';
import type { Forge } from '../forges/forge.ts';
import { openForge } from '../forges/registry.ts';
import { readJson, writeJson } from '../system/json-file.ts';
import { shellWord } from '../text/shell-quote.ts';
import { Checkout } from '../vcs/checkout.ts';
import { userEnvironment } from '../vcs/git.ts';
import { pushLfsContent } from '../vcs/lfs.ts';
import { wasMerged } from '../vcs/merged-elsewhere.ts';
import { signedCopies, UserCommits } from '../vcs/user-commits.ts';

const NETWORK_MS = 240_000;

export class Remote {
  readonly checkout: Checkout;
  /** What Fleet last pushed, by remote and branch. */
  private readonly pushedFile: string;

  constructor(
    readonly name: string,
    private readonly place: { checkout: string; epicFolder: string; env: NodeJS.ProcessEnv },
  ) {
    this.checkout = new Checkout(place.checkout, place.env);
    this.pushedFile = join(place.epicFolder, 'pushed.json');
  }

  async forge(): Promise<Forge> {
    const { git, path } = this.checkout;
    if (!(await git.line('remote')).split('\n').includes(this.name))
      throw new FleetError(
        `${path} has no remote named ${this.name}.`,
        'Name one with --remote. See them: git remote -v',
      );
    // An address can hold a password, which must stay off a command line.
    const address = (await git.line('remote', 'get-url', '--', this.name)).replace(/^(https?:\/\/)[^/]*@/, '$1');
    return openForge({ path, address, env: userEnvironment(this.place.env) });
  }

  /** The base there, if it has added to what the epic holds. One that is gone or has lost any of that cannot be used. */
  async newBase({ ref, commit }: Base): Promise<{ newBase?: string; isBaseUnusable?: boolean }> {
    const { git } = this.checkout;
    const tip = await this.fetch(refName(ref));
    if (tip && (await git.isAncestor(tip, commit))) return {};
    return tip && (await git.isAncestor(commit, tip)) ? { newBase: tip } : { isBaseUnusable: true };
  }

  /**
   * Where the epic's branch is there. It refuses one that was rewritten, since merging or pushing over that would bring
   * back what somebody took out, and one that has nothing to do with this epic.
   */
  async branch(epic: string, head: string, base: Base): Promise<{ tip?: string; hasNewCommits: boolean }> {
    const { git } = this.checkout;
    const branch = epicBranch(epic);
    // Read first, or a push by another command would make the tip look like one that was moved back.
    const pushed = this.readPushed()[this.name];
    const tip = await this.fetch(branch);
    if (!tip || tip === pushed) return { tip, hasNewCommits: false };
    const remote = shellWord(this.name);
    if (pushed && !((await git.commitOf(pushed)) && (await git.isAncestor(pushed, tip)))) {
      throw new FleetError(
        `${branch} was rewritten on ${this.name}, where it is now ${shortCommit(tip)}, and Fleet never forces a push. Finish the pull request by hand, or put the branch back, which drops what was pushed since.`,
        `To put it back: git push --force-with-lease=${branch}:${tip} ${remote} ${pushed}:refs/heads/${branch}`,
      );
    }
    const isCopy = Object.values(signedCopies(this.place.epicFolder)).includes(tip);
    if (isCopy || (await git.isAncestor(tip, head))) return { tip, hasNewCommits: false };
    const shared = pushed ?? (await git.maybe('merge-base', tip, head));
    if (pushed || (shared && !(await git.isAncestor(shared, base.commit)))) return { tip, hasNewCommits: true };
    throw new FleetError(
      `${this.name} has a branch ${branch} that holds none of this epic's commits.`,
      `See what is there: git log ${tip}`,
    );
  }

  /**
   * It never forces. Where the person signs, it pushes signed copies.
   * @param known Commits that are not to be signed again, with their history.
   * @returns Each copy, by its original.
   */
  async push(epic: string, head: string, known: string[]): Promise<Map<string, string>> {
    const { git } = this.checkout;
    const branch = epicBranch(epic);
    const signed = await (await UserCommits.open(this.checkout, this.place.epicFolder)).signAll(head, known);
    const commit = signed.get(head) ?? head;
    await pushLfsContent(git, this.name, commit, NETWORK_MS);
    const args = ['push', '--quiet', '--no-follow-tags', '--', this.name, `${commit}:refs/heads/${branch}`];
    const { code, stderr } = await git.run(args, { allow: [1, 128], timeout: NETWORK_MS });
    if (code !== 0) {
      throw new FleetError(
        `${branch} could not be pushed to ${this.name}. git says: ${stderr.trim()}`,
        `See what is there: git fetch ${shellWord(this.name)} ${branch} && git log FETCH_HEAD`,
      );
    }
    await writeJson(this.pushedFile, { ...this.readPushed(), [this.name]: commit });
    return signed;
  }

  /** Whether a commit there has all that Fleet pushed, also if somebody has rebased or squashed that. */
  async holdsLastPush(commit: string): Promise<boolean> {
    const { git } = this.checkout;
    const pushed = this.readPushed()[this.name];
    if (!pushed || pushed === commit) return !!pushed;
    // By its id: a merged branch is often deleted, and each forge keeps its last commit under another name.
    await this.download(commit, commit);
    return !!(await git.commitOf(pushed)) && wasMerged(git, pushed, commit);
  }

  private readPushed(): Record<string, string | undefined> {
    return readJson(this.pushedFile) ?? {};
  }

  /** Downloads a branch, and moves none of the user's. Undefined if the remote does not have it. */
  private async fetch(branch: string): Promise<string | undefined> {
    const { git } = this.checkout;
    const ref = `refs/heads/${branch}`;
    const { stdout } = await git.run(['ls-remote', '--', this.name, ref], { timeout: NETWORK_MS });
    const [tip] =
      stdout
        .split('\n')
        .map((line) => line.split('\t'))
        .find(([, name]) => name === ref) ?? [];
    if (tip) await this.download(tip, ref);
    return tip;
  }

  private async download(commit: string, source: string): Promise<void> {
    const { git } = this.checkout;
    if (await git.commitOf(commit)) return;
    const options = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules'];
    await git.run(['fetch', ...options, '--', this.name, source], { timeout: NETWORK_MS });
  }
}
