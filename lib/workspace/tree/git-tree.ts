import { mkdirSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { FleetError, messageOf } from '../../errors.ts';
import { Memo } from '../../memo.ts';
import { sha256 } from '../../root/blobs.ts';
import { requireDistinctNames } from '../../system/letter-case.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { shellWord } from '../../text/shell-quote.ts';
import { Checkout } from '../../vcs/checkout.ts';
import { EMPTY_TREE, type Git } from '../../vcs/git.ts';
import { treeChanges } from '../../vcs/objects.ts';
import type { ViewSource } from '../../vcs/user-state.ts';
import {
  type IndexEntries,
  type IndexEntry,
  isUntouched,
  listIndex,
  SUBMODULE_MODE,
  updateEntries,
} from './git-index.ts';
import { writeGitView } from './git-view.ts';
import { hasRepository, type Origin, readOrigin, readSubmoduleView } from './origin.ts';
import { leftovers, scanTree, type TreeScan } from './scan.ts';

/** Keeps a `.jj` at the top out of every commit. An agent may make one, and Fleet's first release left one. */
export const WITHOUT_JJ = ['--exclude', '/.jj'];

export const isAttributesFile = (path: string): boolean =>
  path === '.gitattributes' || path.endsWith('/.gitattributes');

/**
 * The files of one commit as git checks them out, with those of its submodules. git always runs with Fleet's own
 * repository, index and settings. Of what an agent writes it obeys only attributes, which cannot start a program.
 */
export class GitTree {
  /** Has no filters. It is enough for whatever neither reads nor writes the content of a file. */
  readonly git: Git;
  /** By the path of the source, which the user may move. */
  private readonly origins = new Memo<Origin>();
  private readonly children = new Map<string, GitTree>();
  private view?: Promise<ViewSource>;
  /** Every method that changes the index clears this first. */
  private listed?: IndexEntries;
  /** The entries as of the last checkout, from which those of the next follow without a listing, and how old the index was before it. */
  private checkedOut?: { commit: string; entries: IndexEntries; indexMs: number };

  constructor(
    private readonly bare: Git,
    readonly path: string,
    readonly index: string,
    /** The same folder in the user's checkout. Without one, this is an empty submodule. */
    readonly source: Checkout | undefined,
    /** Its place in the workspace: empty, or ending with a slash. */
    readonly prefix = '',
  ) {
    this.git = bare.with({ GIT_WORK_TREE: path, GIT_INDEX_FILE: index }, path);
  }

  async origin(): Promise<Origin> {
    const { source } = this;
    return source ? this.origins.get(source.path, () => readOrigin(source)) : { env: {}, filters: [], hasLfs: false };
  }

  async gitWithOrigin(): Promise<Git> {
    return this.git.with((await this.origin()).env);
  }

  async entries(): Promise<IndexEntries> {
    return (this.listed ??= await listIndex(this.bare, this.index));
  }

  async submodules(): Promise<[IndexEntry, GitTree][]> {
    const entries = [...(await this.entries()).values()].filter(({ mode }) => mode === SUBMODULE_MODE);
    return entries.map((entry) => [entry, this.child(entry.path)]);
  }

  /** The trees of all submodules beneath this one, parents first. */
  async descendants(): Promise<GitTree[]> {
    const trees: GitTree[] = [];
    for (const [, tree] of await this.submodules()) trees.push(tree, ...(await tree.descendants()));
    return trees;
  }

  /** The files that may differ from the index, and the new ones that no rule ignores. */
  async editedFiles(seen: TreeScan): Promise<string[]> {
    const { prefix } = this;
    if (prefix && !seen.found.get(prefix.slice(0, -1))?.isFolder) return [prefix];
    const touched: string[] = [];
    let present = 0;
    for (const entry of (await this.entries()).values()) {
      if (entry.mode === SUBMODULE_MODE) continue;
      const stats = seen.found.get(prefix + entry.path);
      if (stats?.isFolder === false) present++;
      if (!isUntouched(entry, stats)) touched.push(prefix + entry.path);
    }
    return present === seen.fileCount ? touched : [...touched, ...(await this.untrackedFiles('--exclude-standard'))];
  }

  async untrackedFiles(option: '--exclude-standard' | '--directory'): Promise<string[]> {
    return (await this.git.list('ls-files', '-z', '--others', option, ...WITHOUT_JJ)).map((path) => this.prefix + path);
  }

  /**
   * Like `checkout`, whatever has happened to the files or to the index.
   * @param seen A scan since which no file has changed.
   */
  async reset(commit: string, seen?: TreeScan): Promise<void> {
    try {
      mkdirSync(this.path, { recursive: true });
      await this.removeLeftovers(seen ?? (await scanTree(this.path)));
      await this.checkout(commit);
    } catch {
      // An empty folder repairs any damage here. An error that has another cause comes again.
      await this.wipe();
      await this.checkout(commit);
    }
  }

  /** No file may be touched or untracked. */
  async checkout(commit: string): Promise<void> {
    const before = await this.layout();
    await this.write(commit);
    // git rewrites no file because its attributes changed, and removes no submodule.
    if (before !== undefined && before !== (await this.layout())) {
      await this.wipe();
      await this.write(commit);
    }
    for (const [{ id }, tree] of await this.submodules()) await tree.checkout(tree.source ? id : EMPTY_TREE);
  }

  /** The new index must have the same attributes and submodules. */
  replaceIndex(file: string): void {
    this.listed = undefined;
    renameSync(file, this.index);
  }

  /**
   * Gives each submodule a `.git` of its own, so that an agent can use git in it and move it.
   * @returns The repositories whose objects those borrow.
   */
  async writeSubmoduleViews(): Promise<string[]> {
    const borrowed: string[] = [];
    for (const [{ id }, tree] of await this.submodules()) {
      if (!tree.source) continue;
      const view = await (tree.view ??= readSubmoduleView(tree.source));
      await writeGitView(tree.path, view, id, tree.index);
      borrowed.push(view.gitDir, ...(await tree.writeSubmoduleViews()));
    }
    return borrowed;
  }

  /** `git clean` would keep an edited file that git takes for equal, and any `.git` in a tracked folder. */
  private async removeLeftovers(seen: TreeScan): Promise<void> {
    // By the entries of the last checkout, files committed since then look edited. They are simply written again.
    this.listed = this.checkedOut?.entries ?? this.listed;
    const kept: string[] = [];
    for (const tree of [this, ...(await this.descendants())]) {
      for (const entry of (await tree.entries()).values()) {
        const path = tree.prefix + entry.path;
        if (entry.mode !== SUBMODULE_MODE && isUntouched(entry, seen.found.get(path))) kept.push(path);
        else entry.ctimeMs = 0;
      }
    }
    for (const path of leftovers(seen, kept)) await removeTree(join(this.path, path));
  }

  private async wipe(): Promise<void> {
    this.listed = this.checkedOut = undefined;
    this.children.clear();
    const [folder, own] = [dirname(this.index), basename(this.index)];
    for (const name of readdirSync(folder)) if (`${name}-`.startsWith(`${own}-`)) rmSync(join(folder, name));
    await removeTree(this.path);
  }

  private async write(commit: string): Promise<void> {
    const before = this.checkedOut;
    this.listed = this.checkedOut = undefined;
    mkdirSync(this.path, { recursive: true });
    rmSync(`${this.index}.lock`, { force: true });
    const git = await this.gitWithOrigin();
    const indexMs = statSync(this.index, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    await git.run(['-c', 'checkout.workers=0', 'read-tree', '--reset', '-u', commit]).catch((error: unknown) => {
      throw this.explain(error, commit);
    });
    if (before) {
      const changes = before.commit === commit ? [] : await treeChanges(git, before.commit, commit, '--no-renames');
      this.listed = updateEntries(before.entries, changes, this.path, before.indexMs);
    }
    requireDistinctNames(this.path, (await this.entries()).keys());
    this.checkedOut = { commit, entries: await this.entries(), indexMs };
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

  /** Identifies the attributes and the submodules. Undefined for an empty tree. */
  private async layout(): Promise<string | undefined> {
    const entries = [...(await this.entries()).values()];
    const rules = entries.filter(({ mode, path }) => mode === SUBMODULE_MODE || isAttributesFile(path));
    return entries.length > 0 ? JSON.stringify(rules.map(({ path, id }) => [path, id])) : undefined;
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
