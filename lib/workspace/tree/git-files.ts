import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { LIMITS } from '../../config/limits.ts';
import { lfsIds } from '../../vcs/lfs.ts';
import { readSubmoduleChanges, type SubmoduleChanges } from './submodule-moves.ts';
import { findIgnoredSource } from './ignored-source.ts';
import { readJson, writeJson } from '../../system/json-file.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { type Files, type LeftOut, NOT_JJ, type Saved, type Wanted, WHY } from './files.ts';
import { GitTree, isUntouched } from './git-tree.ts';
import { type Git, nulTerminated } from '../../vcs/git.ts';
import { readViewIndex } from './git-view.ts';
import { type IndexEntry, readIndex } from './index-file.ts';
import { readBlobs } from '../../vcs/objects.ts';
import type { Repository } from '../../vcs/repository.ts';
import { type Survey, survey } from './survey.ts';

/** In a workspace's folder, the index that says when git wrote each file. */
export const GIT_INDEX = 'git-index';

/** A commit in the making: the tree `remains`, with the present state of `paths` and the moves of submodules. */
interface CommitDraft extends Partial<Pick<SubmoduleChanges, 'moves'>> {
  parent: string;
  remains: string;
  paths: string[];
  message: string;
  leftOut: LeftOut[];
}

/** The files of a workspace whose commits have attributes or submodules. jj still rebases those commits. */
export class GitFiles implements Files {
  private readonly tree: GitTree;
  private readonly marker: string;
  private readonly savedFile: string;
  private parent = '';

  constructor(
    private readonly repository: Repository,
    private readonly path: string,
  ) {
    const folder = dirname(path);
    this.tree = new GitTree(repository.git, path, join(folder, GIT_INDEX), repository.checkout);
    this.marker = join(folder, 'by-git');
    this.savedFile = join(folder, 'saved.json');
  }

  /** Once git has taken a workspace over, it keeps it. */
  get isInCharge(): boolean {
    return existsSync(this.marker);
  }

  get index(): string {
    return this.tree.index;
  }

  async checkout(commit: string): Promise<void> {
    if (this.isInCharge && existsSync(this.path)) await this.removeTouched();
    else await this.tree.wipe();
    writeFileSync(this.marker, '');
    await this.write(commit);
    this.parent = commit;
  }

  /** The last commit, which a crash may have kept from its caller. */
  saved(): Saved | undefined {
    return readJson<Saved>(this.savedFile);
  }

  forgetSaved(): void {
    rmSync(this.savedFile, { force: true });
  }

  recover(base: string): Promise<string> {
    this.parent = base;
    rmSync(`${this.index}.lock`, { force: true });
    return Promise.resolve(this.saved()?.commit ?? base);
  }

  async restore(from: string, paths: string[]): Promise<void> {
    if (paths.length === 0) return this.write(from);
    const args = ['restore', '--source', from, '-SW', '--pathspec-from-file=-', '--pathspec-file-nul'];
    await (await this.tree.git()).run(args, { input: nulTerminated(paths) });
  }

  async editedFiles(): Promise<string[]> {
    return this.edits(this.tree, await survey(this.path));
  }

  async isEdited(): Promise<boolean> {
    return (await this.editedFiles()).length > 0;
  }

  async commit(message: string, { forced, scope }: Wanted): Promise<Saved> {
    const seen = await survey(this.path);
    const { found } = seen;
    const git = await this.tree.git();
    const leftOut = (await git.unignored(seen.misnamed)).map((path) => ({ path, why: WHY.misnamed }));
    const submodules = this.tree
      .all()
      .slice(1)
      .map(({ prefix }) => prefix);
    const { moves, leftOut: inSubmodules } = await readSubmoduleChanges({
      top: this.tree,
      parent: this.parent,
      found,
      staged: submodules.length > 0 ? readViewIndex(this.path) : undefined,
      edits: (tree) => this.edits(tree, seen),
    });
    const views = this.tree.all().flatMap(({ prefix, source }) => (source ? `${prefix}.git` : []));
    const nested = await git.unignored(seen.repositories.filter((path) => path.includes('/') && !views.includes(path)));
    leftOut.push(...inSubmodules, ...nested.map((path) => ({ path, why: WHY.nested })));

    const barred = [...submodules, ...nested.map((path) => `${dirname(path)}/`)];
    const isBarred = (path: string): boolean => barred.some((folder) => `${path}/`.startsWith(folder));
    const sizes = new Map(readIndex(this.index).map(({ path, size }) => [path, size]));
    const edited = new Set([...(await this.edits(this.tree, seen)), ...forced.filter((path) => found.has(path))]);
    const paths = [...edited].filter((path) => {
      const isLarge = (found.get(path)?.size ?? 0) > Math.max(LIMITS.newFileBytes, sizes.get(path) ?? 0);
      if (isLarge) leftOut.push({ path, why: sizes.has(path) ? WHY.grown : WHY.large });
      return !isLarge && !isBarred(path);
    });
    if (scope) {
      const outside = barred.length > 0 ? new Map([...found].filter(([path]) => !isBarred(path))) : found;
      leftOut.push(...(await findIgnoredSource(git, outside, [...sizes.keys(), ...edited], scope)));
    }
    const remains = await git.line('write-tree');
    return this.store({ parent: this.parent, remains, paths, moves, message, leftOut }, seen);
  }

  /** Makes one of jj's commits again from the same files, because it brings the first attributes. */
  async recommit(commit: string, leftOut: LeftOut[]): Promise<Saved> {
    const { git } = this.repository;
    const [parent, message] = (await git.line('log', '-1', '--format=%P%x00%B', commit)).split('\0');
    if (!parent || message === undefined) throw new Error(`${commit} has no parent`);
    const paths = await git.changedFiles(parent, commit);
    return this.store({ parent, remains: parent, paths, message, leftOut }, await survey(this.path));
  }

  async untracked(): Promise<string[]> {
    const lists = this.tree.all().map((tree) => others(tree, '--directory'));
    return (await Promise.all(lists)).flat();
  }

  private async write(commit: string): Promise<void> {
    await this.tree.checkout(commit);
    await this.repository.borrow(await this.tree.writeSubmoduleViews());
  }

  /** Stages in an index of its own, so that the next checkout writes every edited file anew, as git would show it. */
  private async store(draft: CommitDraft, { found }: Survey): Promise<Saved> {
    const index = `${this.index}.staged`;
    rmSync(`${index}.lock`, { force: true });
    const git = (await this.tree.git()).with({ GIT_INDEX_FILE: index });
    await git.run(['read-tree', draft.remains]);
    const before = readIndex(index);
    const isFile = (path: string): boolean => found.get(path)?.isFolder === false;
    const gone = draft.paths.filter((path) => !isFile(path));
    if (gone.length > 0)
      await git.run(['update-index', '--force-remove', '-z', '--stdin'], { input: nulTerminated(gone) });
    const moves = [...(draft.moves ?? [])].map(
      ([path, id]) => `${id ? `160000 ${id}` : `0 ${'0'.repeat(40)}`}\t${path}`,
    );
    if (moves.length > 0) await git.run(['update-index', '-z', '--index-info'], { input: nulTerminated(moves) });
    const leftOut = [...draft.leftOut, ...(await stage(git, draft.paths.filter(isFile)))];

    // Content that is stored already, as after a rename, needs no filter.
    const stored = new Set(before.map(({ id }) => id));
    const fresh = readIndex(index).filter(({ id, isSubmodule }) => !isSubmodule && !stored.has(id));
    const filtered = await this.refusedByFilter(git, fresh);
    if (filtered.length > 0) {
      const args = ['restore', '--source', draft.remains, '--staged', '--pathspec-from-file=-', '--pathspec-file-nul'];
      await git.run(args, { input: nulTerminated(filtered.map(({ path }) => path)) });
    }
    const commit = await git.commitTree(await git.line('write-tree'), [draft.parent], draft.message);
    const saved = { commit, leftOut: [...leftOut, ...filtered] };
    await writeJson(this.savedFile, saved);
    return saved;
  }

  /** The staged files that did not go through their filter as they would in the user's repository. */
  private async refusedByFilter(git: Git, entries: IndexEntry[]): Promise<LeftOut[]> {
    const { filters, hasLfs } = await this.tree.origin();
    const named = await filtersOf(
      git,
      entries.map(({ path }) => path),
    );
    const refused = [...named].flatMap(([path, filter]) =>
      filters.includes(filter) ? { path, why: WHY.filtered(filter) } : [],
    );
    const inLfs = entries.filter(({ path }) => named.get(path) === 'lfs');
    const why = this.repository.isOnRunner ? WHY.lfsOnRunner : hasLfs ? undefined : WHY.lfsNotSetUp;
    if (why) return [...refused, ...inLfs.map(({ path }) => ({ path, why }))];

    // The filter lets a file through that is a pointer already, and no checkout could fill that in.
    const pointers = await readBlobs(
      git,
      inLfs.map(({ id }) => id),
    );
    for (const { path, id } of inLfs)
      for (const content of lfsIds(pointers.get(id) ?? ''))
        if (!(await this.repository.hasLfsContent(content))) refused.push({ path, why: WHY.lfsContent });
    return refused;
  }

  private async edits(tree: GitTree, { found }: Survey): Promise<string[]> {
    const { prefix } = tree;
    if (prefix && !found.get(prefix.slice(0, -1))?.isFolder) return [prefix];
    return [...touched(tree, found), ...(await others(tree, '--exclude-standard'))];
  }

  /** git would keep a file that it takes for equal, as with other line endings, and any `.git` in a tracked folder. */
  private async removeTouched(): Promise<void> {
    const { found, repositories } = await survey(this.path);
    const files = this.tree.all().flatMap((tree) => touched(tree, found));
    for (const path of [...repositories, ...files.filter((each) => found.has(each))])
      await removeTree(join(this.path, path));
  }
}

function touched({ index, prefix }: GitTree, found: Survey['found']): string[] {
  return readIndex(index).flatMap((entry) =>
    entry.isSubmodule || isUntouched(entry, found.get(prefix + entry.path)) ? [] : prefix + entry.path,
  );
}

async function others(tree: GitTree, option: string): Promise<string[]> {
  const listed = await (await tree.git()).list('ls-files', '-z', '--others', option, ...NOT_JJ);
  return listed.map((path) => tree.prefix + path);
}

/** @returns The files that git will not take, such as text that is not in the encoding that its attributes name. */
async function stage(git: Git, paths: string[]): Promise<LeftOut[]> {
  const [first] = paths;
  if (first === undefined) return [];
  const args = ['update-index', '--add', '--replace', '-z', '--stdin'];
  const { code, stderr } = await git.run(args, { input: nulTerminated(paths), allow: [128] });
  if (code === 0) return [];
  if (/No space left on device/.test(stderr)) throw new Error(stderr);
  if (paths.length === 1) return [{ path: first, why: `git says: ${stderr.trim()}` }];
  const half = paths.length >> 1;
  return [...(await stage(git, paths.slice(0, half))), ...(await stage(git, paths.slice(half)))];
}

async function filtersOf(git: Git, paths: string[]): Promise<Map<string, string>> {
  if (paths.length === 0) return new Map();
  const { stdout } = await git.run(['check-attr', '--cached', '-z', '--stdin', 'filter'], {
    input: nulTerminated(paths),
  });
  const matches = [...stdout.matchAll(/([^\0]*)\0filter\0([^\0]*)\0/g)];
  return new Map(matches.map(([, path = '', filter = '']) => [path, filter]));
}
