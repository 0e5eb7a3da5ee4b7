import { existsSync, mkdirSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import type { Revision } from '../../domain/ids.ts';
import { readJson, writeJson } from '../../system/json-file.ts';
import { unlockParents } from '../../system/remove-tree.ts';
import { pathInside } from '../../system/safe-path.ts';
import { nulTerminated } from '../../vcs/git.ts';
import type { Repository } from '../../vcs/repository.ts';
import type { LeftOut } from './left-out.ts';
import { SUBMODULE_MODE } from './git-index.ts';
import { GitTree } from './git-tree.ts';
import { isViewIndex, readViewIndex, writeGitView } from './git-view.ts';
import { stageEdits } from './staging.ts';
import { scanTree, type TreeScan } from './scan.ts';

export interface Committed extends Revision {
  leftOut: LeftOut[];
}

type SavedCommit = Omit<Committed, 'tree'>;

/** In a workspace's folder, the index that says when git wrote each file. */
export const GIT_INDEX = 'git-index';

/** One working tree. Sandboxed programs can write `path`, and only Fleet can write the rest of `folder`. */
export class Workspace {
  readonly path: string;
  /** The commit that its tracked files were last made to match, unless they have been edited since. */
  at?: string;
  private readonly tree: GitTree;
  /** Names the last commit if its files had to be rewritten, since a crash meanwhile leaves only part of the edits. */
  private readonly savedFile: string;
  private recovered?: SavedCommit;
  /** The parent of the next commit. */
  private parent = '';

  constructor(
    private readonly repository: Repository,
    readonly folder: string,
  ) {
    this.path = join(folder, 'tree');
    this.tree = new GitTree(repository.git, this.path, join(folder, GIT_INDEX), repository.checkout);
    this.savedFile = join(folder, 'saved.json');
  }

  /** Leaves exactly what git would check out of `commit`, and nothing that an earlier job left. */
  async checkout(commit: string): Promise<void> {
    rmSync(this.savedFile, { force: true });
    await this.reset(commit);
  }

  /** Takes over a workspace that a crash left, with its edits on top of `base`. Call `commit` next. */
  async recover(base: string): Promise<void> {
    await this.prepareToRead();
    this.parent = base;
    this.recovered = readJson<SavedCommit>(this.savedFile);
  }

  /** After a checkout, gives the files the content that they have in another commit. */
  async restore(from: string): Promise<void> {
    this.at = undefined;
    await this.tree.checkout(from);
    await this.repository.borrow(await this.tree.writeSubmoduleViews());
    if (existsSync(join(this.path, '.git'))) return;
    // The attributes differ, so the folder was emptied. The view must still show the restored files as edits.
    const index = `${this.tree.index}.parent`;
    rmSync(`${index}.lock`, { force: true });
    await this.repository.git.with({ GIT_INDEX_FILE: index }).run(['read-tree', this.parent]);
    await writeGitView(this.path, this.repository.view, this.parent, index);
  }

  /** Until the next checkout, `git status` and `git describe --dirty` in the sandbox read no tracked file. */
  async assumeUnchanged(): Promise<void> {
    // Nothing has run here since the checkout, so this is still the index that Fleet wrote.
    const index = join(this.path, '.git', 'index');
    // git would read each file that is of the same second as the index.
    const soon = new Date(Date.now() + 2000);
    utimesSync(index, soon, soon);
    const git = this.tree.git.with({ GIT_INDEX_FILE: index });
    const input = nulTerminated([...(await this.tree.entries()).keys()]);
    await git.run(['update-index', '--assume-unchanged', '-z', '--stdin'], { input });
  }

  /** The files that are new or may differ from the last checkout. None of them is stored on the way. */
  async editedFiles(): Promise<string[]> {
    await this.prepareToRead();
    return [...(await this.tree.editedFiles(await scanTree(this.path))), ...(await this.forcedFiles())];
  }

  /** The ignored files that have been added with `git add -f`. They may be gone since. */
  async forcedFiles(): Promise<string[]> {
    if (isViewIndex(this.path, this.tree.index)) return [];
    const [tracked, staged] = [await this.tree.entries(), await readViewIndex(this.tree.git, this.path)];
    const added = [...(staged?.values() ?? [])].flatMap(({ path, mode }) =>
      mode === SUBMODULE_MODE || tracked.has(path) || pathInside(this.path, path) !== `${this.path}/${path}`
        ? []
        : path,
    );
    return [...(await this.tree.git.ignoreRules(added)).keys()];
  }

  /** Files and whole folders that the commit lacks, ignored ones too. Folders end with a slash. */
  async untracked(): Promise<string[]> {
    const trees = [this.tree, ...(await this.tree.descendants())];
    return (await Promise.all(trees.map((tree) => tree.untrackedFiles('--directory')))).flat();
  }

  /**
   * Commits the edits, and then removes all else, so that whatever runs here next sees the committed tree alone.
   * @param scope Given for an agent's edits, whose ignored files are then searched for source.
   */
  async commit(message: string, scope?: string[]): Promise<Committed> {
    const { recovered } = this;
    if (recovered) {
      await this.reset(recovered.commit);
      return { ...(await this.repository.revision(recovered.commit)), leftOut: recovered.leftOut };
    }
    const { parent } = this;
    const request = { parent, forced: await this.forcedFiles(), scope };
    const { git, index, leftOut, matchesFiles, seen } = await stageEdits(this.repository, this.tree, request);
    const tree = await git.line('write-tree');
    const commit = await git.commitTree(tree, [parent], message);
    if (!matchesFiles) {
      await writeJson(this.savedFile, { commit, leftOut } satisfies SavedCommit);
      await this.reset(commit, seen);
      return { commit, tree, leftOut };
    }
    // No file changes here, so after a crash either index gives the same tree again.
    this.tree.replaceIndex(index);
    await this.writeView(commit);
    return { commit, tree, leftOut };
  }

  private async reset(commit: string, seen?: TreeScan): Promise<void> {
    this.at = this.recovered = undefined;
    await this.tree.reset(commit, seen);
    await this.repository.borrow(await this.tree.writeSubmoduleViews());
    await this.writeView(commit);
  }

  private async writeView(commit: string): Promise<void> {
    await writeGitView(this.path, this.repository.view, commit, this.tree.index);
    this.at = this.parent = commit;
  }

  /**
   * Fleet's first release let jj write most workspaces, and kept an `index` without timestamps beside them. Once git
   * has compared that with the files, it serves as the tree's index, and an unfinished turn's edits are found as usual.
   */
  private async prepareToRead(): Promise<void> {
    mkdirSync(this.path, { recursive: true });
    unlockParents(this.path);
    const index = join(this.folder, 'index');
    if (existsSync(this.tree.index) || !existsSync(index) || !existsSync(join(this.path, '.jj'))) return;
    rmSync(`${index}.lock`, { force: true });
    await this.tree.git.with({ GIT_INDEX_FILE: index }).run(['update-index', '-q', '--refresh'], { allow: [1] });
    this.tree.replaceIndex(index);
  }
}
