import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { type Revision, shortCommit } from '../domain/ids.ts';
import { FleetError } from '../errors.ts';
import { Memo } from '../memo.ts';
import { readJson, writeJson } from '../system/json-file.ts';
import { removeTree } from '../system/remove-tree.ts';
import type { Checkout } from './checkout.ts';
import { EMPTY_TREE, Git, privateEnvironment, userEnvironment } from './git.ts';
import { Jj } from './jj.ts';
import { copyLfsContent, lfsFile, lfsIdsBetween, lfsStore } from './lfs.ts';
import { objectFolders, treeChanges } from './objects.ts';
import { dropPrivateObjects } from './partial-clone.ts';
import {
  packRefs,
  portableRefs,
  presentRefs,
  readExcludes,
  readRefs,
  storeTags,
  type UserState,
  type ViewSource,
} from './user-state.ts';

const CONFIG = '[core]\n\tbare = true\n\texcludesFile = /dev/null\n';
/** Lets git do without what a partial clone never downloaded, and gives it nowhere to ask for more. */
const PARTIAL_CONFIG = '[remote "origin"]\n\tpromisor = true\n\turl = /dev/null\n';

const USER_STATE = 'user-state.json';
const BORROWED = 'borrowed.json';

export const privateGit = (folder: string): Git =>
  new Git(folder, { ...privateEnvironment(folder), GIT_DIR: join(folder, 'git') });

/** The checkout that a private repository was made from. Undefined if it has none. */
export function checkoutPathOf(folder: string): string | undefined {
  return existsSync(join(folder, 'ready')) ? readFileSync(join(folder, 'ready'), 'utf8') : undefined;
}

/**
 * The private repository of one epic or node: a bare git repository, in which jj does the rebases. No commit in it is
 * ever rewritten or pruned, since a rebase makes a copy. So commit ids stay valid across retries.
 */
export class Repository {
  readonly git: Git;
  readonly gitDir: string;
  /** What the `.git` of each workspace shows. */
  view: ViewSource;
  /** Whether its commits go to the user's repository over a git remote. */
  isOnRunner = false;
  private readonly jj: Jj;
  private readonly lfs: string;
  private readonly portable = new Memo<UserState>(1);
  private borrowed: string[];

  private constructor(
    readonly folder: string,
    readonly checkout: Checkout,
    jj: string,
  ) {
    this.gitDir = join(folder, 'git');
    this.lfs = join(this.gitDir, 'lfs');
    this.git = privateGit(folder);
    this.jj = new Jj(jj, folder, this.git);
    this.view = this.viewOf(this.userState());
    this.borrowed = readJson<string[]>(join(folder, BORROWED)) ?? [];
  }

  /** Call it only once in a process: it assumes that every lock it finds was left by a dead process. */
  static async open(folder: string, checkout: Checkout, jj: string): Promise<Repository> {
    mkdirSync(folder, { recursive: true });
    const repository = new Repository(folder, checkout, jj);
    const ready = join(folder, 'ready');
    if (existsSync(ready)) {
      repository.breakLocks();
    } else {
      await repository.create();
      await writeFileAtomic(ready, checkout.path);
    }
    return repository;
  }

  async revision(commit: string): Promise<Revision> {
    return { commit, tree: await this.git.treeOf(commit) };
  }

  /** Like git's own, but it starts no process for a change whose scope has just been checked. */
  async changedFiles(from: string, to: string): Promise<string[]> {
    return (await treeChanges(this.git, from, to)).map(({ path }) => path).sort();
  }

  /** Brings a commit over from the user's repository, with the refs and the exclude rules that are there now. */
  async fetch(checkout: Checkout, commit: string): Promise<Revision> {
    const asUser = new Git(this.folder, { ...userEnvironment(), GIT_DIR: this.gitDir });
    await asUser.fetch(checkout.source, commit, '--update-shallow');
    if (this.isPartial) await this.requireFiles(commit);
    const [revision, all, excludes] = await Promise.all([
      this.addRef(commit),
      readRefs(checkout.git),
      readExcludes(checkout.git, checkout.path),
    ]);

    let refs = await presentRefs(this.git, all);
    if (refs.length < all.length) {
      const present = new Set(refs);
      const missing = all.flatMap((ref) => (present.has(ref) ? [] : ref.id));
      // A partial clone cannot hand over a branch whose files it never downloaded. Workspaces do without that ref.
      await asUser.fetch(checkout.source, missing, '--update-shallow').catch((error: unknown) => {
        if (!this.isPartial) throw error;
      });
      refs = await presentRefs(this.git, all);
    }
    await this.setUserState({ refs, excludes });
    return revision;
  }

  /** For a runner that gets `commit` and its history. */
  exportUserState(commit: string): Promise<UserState> {
    return this.portable.get(`${commit} ${this.view.packedRefs} ${this.view.excludes}`, async () => {
      const { refs, excludes } = this.userState();
      return { refs: await portableRefs(this.git, refs, commit), excludes };
    });
  }

  async importUserState({ refs, excludes }: UserState): Promise<void> {
    this.isOnRunner = true;
    if (packRefs(refs) !== this.view.packedRefs || excludes !== this.view.excludes)
      await this.setUserState({ refs: await storeTags(this.git, refs, this.folder), excludes });
  }

  /** The folders of git objects that the `.git` folders in workspaces borrow from. */
  objectFolders(): string[] {
    return [join(this.gitDir, 'objects'), ...this.borrowed.flatMap((gitDir) => objectFolders(join(gitDir, 'objects')))];
  }

  /** Notes the repositories of submodules, for `objectFolders`. */
  async borrow(gitDirs: string[]): Promise<void> {
    if (gitDirs.every((gitDir) => this.borrowed.includes(gitDir))) return;
    this.borrowed = [...new Set([...this.borrowed, ...gitDirs])];
    await writeJson(join(this.folder, BORROWED), this.borrowed);
  }

  async hasLfsContent(id: string): Promise<boolean> {
    return existsSync(lfsFile(this.lfs, id)) || existsSync(lfsFile(await lfsStore(this.checkout.git), id));
  }

  /** Gives the user's repository the LFS content of the commits after `from`, up to `to`. Call it before it gets those. */
  async sendLfsContent(from: string, to: string): Promise<void> {
    if (!existsSync(join(this.lfs, 'objects'))) return;
    const ids = await lfsIdsBetween(this.git, from, to);
    if (ids.length > 0) await copyLfsContent(ids, this.lfs, await lfsStore(this.checkout.git));
  }

  /** Gives a commit a ref, so that later fetches do not transfer its history again. */
  async addRef(commit: string): Promise<Revision> {
    await this.git.run(['update-ref', `refs/known/${commit}`, commit]);
    return this.revision(commit);
  }

  /**
   * Stacks copies of commits on `onto`, up to the first in which jj finds a conflict. Running it twice makes two equal
   * stacks, and only the one that is returned is used.
   */
  async rebase(commits: string[], onto: string): Promise<Revision[]> {
    const copies = await this.jj.duplicate(commits, onto);
    if (copies.length === 0) return [];
    const trees = await this.git.treesOf(copies);
    return copies.map((commit, index) => ({ commit, tree: trees[index] ?? '' }));
  }

  private userState(): UserState {
    return readJson<UserState>(join(this.folder, USER_STATE)) ?? { refs: [], excludes: '' };
  }

  private viewOf({ refs, excludes }: UserState): ViewSource {
    return { gitDir: this.gitDir, packedRefs: packRefs(refs), excludes };
  }

  /** The refs stay out of this repository's own, since jj would follow a branch that the user amends. */
  private async setUserState(state: UserState): Promise<void> {
    mkdirSync(join(this.gitDir, 'info'), { recursive: true });
    await writeFileAtomic(join(this.gitDir, 'info', 'exclude'), state.excludes);
    await writeJson(join(this.folder, USER_STATE), state);
    this.view = this.viewOf(state);
  }

  private async create(): Promise<void> {
    await Promise.all([removeTree(this.gitDir), this.jj.reset()]);
    const clone = ['clone', '--quiet', '--bare', '--single-branch', '--no-tags', '--template=', '--dissociate'];
    // A local clone would also take stashes and files that were once staged, and agents can read every object here.
    // A partial clone can only be copied, since it cannot serve what it never downloaded.
    const isPartial = await this.checkout.git.maybe(
      'config',
      '--get-regexp',
      '^(remote\\..*\\.promisor|extensions\\.partialclone)$',
    );
    if (!isPartial) clone.push('--no-local');
    await new Git(this.folder, userEnvironment()).run([...clone, this.checkout.source, this.gitDir]);
    // Only the objects are wanted. A mirror of the user's branch would make jj follow them when they amend it.
    for (const refs of ['packed-refs', 'refs/heads']) await removeTree(join(this.gitDir, refs));
    writeFileSync(join(this.gitDir, 'HEAD'), 'ref: refs/heads/unborn\n');
    writeFileSync(join(this.gitDir, 'config'), CONFIG + (this.isPartial ? PARTIAL_CONFIG : ''));
    if (isPartial) await dropPrivateObjects(this.git, join(this.gitDir, 'objects'), this.checkout.git);
  }

  private get isPartial(): boolean {
    return readdirSync(join(this.gitDir, 'objects', 'pack')).some((name) => name.endsWith('.promisor'));
  }

  private async requireFiles(commit: string): Promise<void> {
    if (!/^\?/m.test(await this.git.text('rev-list', '--objects', '--no-walk', '--missing=print', commit))) return;
    throw new FleetError(
      `Your partial clone lacks some files of ${shortCommit(commit)}, and a workspace needs them all.`,
      `Download them, and start the epic anew: git diff --shortstat ${EMPTY_TREE} ${commit}`,
    );
  }

  private breakLocks(): void {
    const refs = readdirSync(join(this.gitDir, 'refs'), { recursive: true, encoding: 'utf8' });
    for (const path of [...readdirSync(this.gitDir), ...refs.map((ref) => join('refs', ref))]) {
      if (path.endsWith('.lock')) rmSync(join(this.gitDir, path));
    }
  }
}
