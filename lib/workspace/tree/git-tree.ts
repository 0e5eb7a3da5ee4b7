import { mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { FleetError, messageOf } from '../../errors.ts';
import { Memo } from '../../memo.ts';
import { sha256 } from '../../root/blobs.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { shellWord } from '../../text/shell-quote.ts';
import { Checkout } from '../../vcs/checkout.ts';
import { EMPTY_TREE, type Git, nulTerminated } from '../../vcs/git.ts';
import type { ViewSource } from '../../vcs/user-state.ts';
import { type IndexEntries, type IndexEntry, isUntouched, listIndex, SUBMODULE_MODE } from './git-index.ts';
import { writeGitView } from './git-view.ts';
import { hasRepository, type Origin, readOrigin, readSubmoduleView } from './origin.ts';
import type { Survey } from './survey.ts';

export { isUntouched };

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

  /** Sorts the tracked files by whether anything has happened to them. Paths are from the top of the workspace. */
  async trackedFiles({ found }: Survey): Promise<{ untouched: string[]; touched: string[] }> {
    const [untouched, touched]: [string[], string[]] = [[], []];
    for (const entry of (await this.entries()).values()) {
      const path = this.prefix + entry.path;
      if (entry.mode !== SUBMODULE_MODE) (isUntouched(entry, found.get(path)) ? untouched : touched).push(path);
    }
    return { untouched, touched };
  }

  /** The files that may differ from the index, and the new ones that no rule ignores. */
  async editedFiles(seen: Survey): Promise<string[]> {
    const { prefix } = this;
    if (prefix && !seen.found.get(prefix.slice(0, -1))?.isFolder) return [prefix];
    const { untouched, touched } = await this.trackedFiles(seen);
    const present = untouched.length + touched.filter((path) => seen.found.get(path)?.isFolder === false).length;
    return present === seen.fileCount ? touched : [...touched, ...(await this.untrackedFiles('--exclude-standard'))];
  }

  async untrackedFiles(option: '--exclude-standard' | '--directory'): Promise<string[]> {
    return (await this.git.list('ls-files', '-z', '--others', option, ...WITHOUT_JJ)).map((path) => this.prefix + path);
  }

  /** The caller has removed every file that is touched or untracked. */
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

  async restore(from: string, paths: string[]): Promise<void> {
    this.listed = undefined;
    const args = ['restore', '--source', from, '-SW', '--pathspec-from-file=-', '--pathspec-file-nul'];
    await (await this.gitWithOrigin()).run(args, { input: nulTerminated(paths) });
  }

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

  /** It reads no index, so it also repairs a tree whose index is damaged. */
  async wipe(): Promise<void> {
    this.listed = undefined;
    this.children.clear();
    const [folder, own] = [dirname(this.index), basename(this.index)];
    for (const name of readdirSync(folder)) if (`${name}-`.startsWith(`${own}-`)) rmSync(join(folder, name));
    await removeTree(this.path);
  }

  private async write(commit: string): Promise<void> {
    this.listed = undefined;
    mkdirSync(this.path, { recursive: true });
    rmSync(`${this.index}.lock`, { force: true });
    await (await this.gitWithOrigin()).run(['read-tree', '--reset', '-u', commit]).catch((error: unknown) => {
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
