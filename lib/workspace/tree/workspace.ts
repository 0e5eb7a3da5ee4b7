import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Revision } from '../../domain/ids.ts';
import { pathInside } from '../../system/safe-path.ts';
import { unlockParents } from '../../system/remove-tree.ts';
import type { Files, LeftOut } from './files.ts';
import { GitFiles } from './git-files.ts';
import { type Git, nulTerminated } from '../../vcs/git.ts';
import { isViewIndex, readViewIndex, writeGitView } from './git-view.ts';
import { needsGit, readIndex } from './index-file.ts';
import { JjFiles } from './jj-files.ts';
import type { Repository } from '../../vcs/repository.ts';

export interface Committed extends Revision {
  leftOut: LeftOut[];
}

/** One workspace. Its files are `path`, and the rest of `folder` is the host's own. */
export class Workspace {
  readonly path: string;
  /** The commit that its tracked files were last made to match, unless they have been edited since. */
  at?: string;
  private readonly index: string;
  private readonly git: Git;
  private readonly byJj: JjFiles;
  private readonly byGit: GitFiles;

  constructor(
    private readonly repository: Repository,
    readonly folder: string,
  ) {
    this.path = join(folder, 'tree');
    this.index = join(folder, 'index');
    this.git = repository.git.with({ GIT_WORK_TREE: this.path, GIT_INDEX_FILE: this.index }, this.path);
    this.byJj = new JjFiles(repository, this.path, this.git);
    this.byGit = new GitFiles(repository, this.path);
  }

  /** Leaves exactly what git would check out of `commit`, and nothing that an earlier user left. */
  async checkout(commit: string): Promise<void> {
    this.at = undefined;
    this.byGit.forgetSaved();
    this.byJj.forgetTooLarge();
    if (this.byGit.isInCharge) return this.checkoutByGit(commit);
    const reused = await this.byJj.switchTo(commit);
    if (await this.readTree(commit)) return this.checkoutByGit(commit);
    if (!reused) await this.byJj.create(commit);
    await this.show(commit, this.index);
  }

  /**
   * Takes over a workspace that a crash left, with its edits on top of `base`.
   * @returns `base`, or the commit that holds the edits already, which is for `audit`.
   */
  async recover(base: string): Promise<string> {
    return (this.byGit.saved() ? this.byGit : this.files).recover(base, await this.forcedFiles());
  }

  /** Gives files the content that they have in another commit, as uncommitted edits. All files, if none are named. */
  async restore(from: string, paths: string[] = []): Promise<void> {
    const { at } = this;
    this.at = undefined;
    await this.files.restore(from, paths);
    // Where the attributes differ, git has started from an empty folder.
    if (at && !existsSync(join(this.path, '.git'))) {
      await this.readTree(at);
      await writeGitView(this.path, this.repository.view, at, this.index);
    }
  }

  /** Until the next checkout, `git status` and `git describe --dirty` in the sandbox read no tracked file. */
  async assumeUnchanged(): Promise<void> {
    // Nothing has run here since the checkout, so this is still the index that Fleet wrote.
    const index = join(this.path, '.git', 'index');
    const input = nulTerminated(readIndex(index).map(({ path }) => path));
    await this.git
      .with({ GIT_INDEX_FILE: index })
      .run(['update-index', '--assume-unchanged', '-z', '--stdin'], { input });
  }

  async editedFiles(): Promise<string[]> {
    unlockParents(this.path);
    return [...(await this.files.editedFiles()), ...(await this.forcedFiles())];
  }

  /** The ignored files that have been added with `git add -f`. They may be gone since. */
  async forcedFiles(): Promise<string[]> {
    const index = this.byGit.isInCharge ? this.byGit.index : this.index;
    if (isViewIndex(this.path, index)) return [];
    const tracked = new Set(readIndex(index).map(({ path }) => path));
    const added = (readViewIndex(this.path) ?? []).flatMap(({ path, isSubmodule }) =>
      isSubmodule || tracked.has(path) || pathInside(this.path, path) !== `${this.path}/${path}` ? [] : path,
    );
    return [...(await this.git.ignoreRules(added)).keys()];
  }

  isEdited(unseen: string[] = []): Promise<boolean> {
    return this.files.isEdited(unseen);
  }

  untracked(): Promise<string[]> {
    return this.files.untracked();
  }

  /**
   * Commits the edits, and then removes all else, so that whatever runs here next sees the committed tree alone.
   * @param scope Given for an agent's edits, whose ignored files are then looked through for source.
   */
  async commit(message: string, scope?: string[]): Promise<Committed> {
    const { commit, leftOut } = await this.files.commit(message, { forced: await this.forcedFiles(), scope });
    return this.audit(commit, scope, leftOut);
  }

  /** The second half of `commit`, also for a commit that was made just before a crash. */
  async audit(commit: string, scope?: string[], known: LeftOut[] = []): Promise<Committed> {
    const saved = this.byGit.saved();
    if (saved) {
      const [revision] = await Promise.all([this.repository.adopt(saved.commit), this.checkoutByGit(saved.commit)]);
      return { ...revision, leftOut: saved.leftOut };
    }
    const isForGit = await this.readTree(commit);
    const hasMore = this.byJj.hasUntracked();
    const leftOut = [...known, ...this.byJj.tooLarge(), ...(hasMore ? await this.byJj.leftOut(scope) : [])];
    if (isForGit) return this.audit((await this.byGit.recommit(commit, leftOut)).commit);
    await this.show(commit, this.index);
    if (hasMore) await this.byJj.clean().catch(() => (this.at = undefined));
    return { ...this.repository.madeByJj(commit), leftOut };
  }

  private get files(): Files {
    return this.byGit.isInCharge ? this.byGit : this.byJj;
  }

  /** @returns Whether the commit has anything that only git can check out. */
  private async readTree(commit: string): Promise<boolean> {
    mkdirSync(this.folder, { recursive: true });
    rmSync(`${this.index}.lock`, { force: true });
    await this.repository.git.with({ GIT_INDEX_FILE: this.index }).run(['read-tree', commit]);
    const entries = readIndex(this.index);
    this.byJj.tracked = entries.map(({ path }) => path);
    return needsGit(entries);
  }

  private async checkoutByGit(commit: string): Promise<void> {
    await this.byGit.checkout(commit);
    await this.show(commit, this.byGit.index);
  }

  private async show(commit: string, index: string): Promise<void> {
    await writeGitView(this.path, this.repository.view, commit, index);
    this.at = commit;
  }
}
