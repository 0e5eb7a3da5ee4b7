import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { FleetError, messageOf } from '../../errors.ts';
import { shellWord } from '../../text/shell-quote.ts';
import { Memo } from '../../memo.ts';
import { sha256 } from '../../root/blobs.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { Checkout } from '../../vcs/checkout.ts';
import { EMPTY_TREE, type Git } from '../../vcs/git.ts';
import { type ViewSource, writeGitView } from './git-view.ts';
import { type IndexEntry, isAttributes, readIndex } from './index-file.ts';
import { hasRepository, type Origin, readOrigin, readSubmoduleView } from './origin.ts';
import type { Found } from './survey.ts';

/** Whether a file is still the one that git wrote. Neither a ctime nor an inode can be forged. */
export const isUntouched = (
  { ctimeMs, inode }: IndexEntry,
  stats: Pick<Found, 'ctimeMs' | 'ino'> | undefined,
): boolean => !!stats && Math.abs(stats.ctimeMs - ctimeMs) < 0.001 && stats.ino % 2 ** 32 === inode;

/**
 * The files of one commit as git checks them out, with those of its submodules. git runs with Fleet's own repository
 * and settings throughout, so nothing that an agent put there is obeyed but attributes, which can start no program.
 */
export class GitTree {
  /** By the path of the source, which the user may move. */
  private readonly origins = new Memo<Origin>();
  private view?: Promise<ViewSource>;
  private readonly children = new Map<string, GitTree>();

  /** @param source The same folder in the user's checkout. Without one, this is an empty submodule. */
  constructor(
    private readonly bare: Git,
    readonly path: string,
    readonly index: string,
    readonly source: Checkout | undefined,
    /** Its place in the workspace: empty, or ending with a slash. */
    readonly prefix = '',
  ) {}

  async origin(): Promise<Origin> {
    const { source } = this;
    return source ? this.origins.get(source.path, () => readOrigin(source)) : { env: {}, filters: [], hasLfs: false };
  }

  async git(): Promise<Git> {
    const { env } = await this.origin();
    return this.bare.with({ ...env, GIT_WORK_TREE: this.path, GIT_INDEX_FILE: this.index }, this.path);
  }

  /** This tree and those of all submodules beneath it, parents first. */
  all(): GitTree[] {
    return [this, ...this.submodules().flatMap(([, tree]) => tree.all())];
  }

  async checkout(commit: string): Promise<void> {
    const before = this.layout();
    await this.write(commit);
    // git rewrites no file because its attributes changed, and removes no submodule.
    if (before !== undefined && before !== this.layout()) {
      await this.wipe();
      await this.write(commit);
    }
    for (const [{ id }, tree] of this.submodules()) await tree.checkout(tree.source ? id : EMPTY_TREE);
  }

  /**
   * Gives each submodule a `.git` of its own, so that git works in it, and can move it.
   * @returns The repositories whose objects those borrow.
   */
  async writeSubmoduleViews(): Promise<string[]> {
    const borrowed: string[] = [];
    for (const [{ id }, tree] of this.submodules()) {
      if (!tree.source) continue;
      const view = await (tree.view ??= readSubmoduleView(tree.source));
      await writeGitView(tree.path, view, id, tree.index);
      borrowed.push(view.gitDir, ...(await tree.writeSubmoduleViews()));
    }
    return borrowed;
  }

  async wipe(): Promise<void> {
    for (const { index } of this.all()) rmSync(index, { force: true });
    await removeTree(this.path);
  }

  private async write(commit: string): Promise<void> {
    mkdirSync(this.path, { recursive: true });
    rmSync(`${this.index}.lock`, { force: true });
    const git = await this.git();
    await git.run(['clean', '-ffdxq']);
    await git.run(['read-tree', '--reset', '-u', commit]).catch((error: unknown) => {
      throw this.explain(error, commit);
    });
  }

  private explain(error: unknown, commit: string): unknown {
    const there = `git -C ${shellWord(this.source?.path ?? '.')}`;
    const file = /fatal: (.*): smudge filter lfs failed/.exec(messageOf(error))?.[1];
    if (file !== undefined) {
      const message = `Your repository lacks the Git LFS content of ${this.prefix}${file}.`;
      return new FleetError(message, `Download it: ${there} lfs fetch`, { cause: error });
    }
    if (!this.prefix || !/not a tree|failed to unpack tree/.test(messageOf(error))) return error;
    return new FleetError(
      `Your submodule ${this.prefix.slice(0, -1)} lacks the commit ${commit}.`,
      `Download it: ${there} fetch origin ${commit}`,
    );
  }

  private layout(): string | undefined {
    const entries = readIndex(this.index);
    const rules = entries.filter((entry) => entry.isSubmodule || isAttributes(entry));
    return entries.length > 0 ? JSON.stringify(rules.map(({ path, id }) => [path, id])) : undefined;
  }

  submodules(): [IndexEntry, GitTree][] {
    return readIndex(this.index)
      .filter(({ isSubmodule }) => isSubmodule)
      .map((entry) => [entry, this.child(entry.path)]);
  }

  private child(path: string): GitTree {
    const theirs = this.source && join(this.source.path, path);
    const source = theirs && hasRepository(theirs) ? new Checkout(theirs) : undefined;
    const known = this.children.get(path);
    if (known && known.source?.path === source?.path) return known;
    const index = `${this.index}-${sha256(path).slice(0, 12)}`;
    const tree = new GitTree(this.bare, join(this.path, path), index, source, `${this.prefix}${path}/`);
    this.children.set(path, tree);
    return tree;
  }
}
