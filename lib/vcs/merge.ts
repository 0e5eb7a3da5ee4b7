// git's merge, for the rules that jj lacks: it follows renames, and obeys `merge=union` in .gitattributes.
import { join } from 'node:path';
import { inTempFolder } from '../system/remove-tree.ts';
import { isLockfile } from '../workspace/setup/manifest-files.ts';
import type { Git } from './git.ts';
import { listTree, writeTree } from './objects.ts';
import type { Repository } from './repository.ts';

export interface MergedTree {
  tree: string;
  /** Where there are any, the tree holds conflict markers. */
  conflicts: string[];
}

/** Merges two commits by the attributes of the first. */
export function mergeCommits(repository: Repository, ours: string, theirs: string): Promise<MergedTree> {
  return inTempFolder(join(repository.folder, 'merge-'), async (folder) => {
    // `git merge-tree` reads attributes from a working tree, and a bare repository has none.
    // No tree holds a `.git`, so that name is free for the index.
    const env = { GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(folder, '.git'), GIT_LITERAL_PATHSPECS: '0' };
    const git = repository.git.with(env, folder);
    // It exits with 1 where there are none.
    await git.run(['restore', '--source', ours, '--', ':(glob)**/.gitattributes'], { allow: [1] });
    return git.mergeTree(ours, theirs);
  });
}

/** The tree that a commit's own change gives on top of another commit. */
export async function applyChange(repository: Repository, commit: string, onto: string): Promise<MergedTree> {
  // Before git 2.40 the merge base cannot be named, so both sides are given the same parent.
  const head = await repository.git.commitTree(`${onto}^{tree}`, [`${commit}^`], 'The head of the epic');
  return mergeCommits(repository, head, commit);
}

/** Takes the lockfiles that conflict from the commit `from`, if there is one, for `relock` to write again. */
export async function resetLockfiles(
  repository: Repository,
  merged: MergedTree,
  from: string | undefined,
): Promise<MergedTree & { staleLockfiles: string[] }> {
  const staleLockfiles = from ? merged.conflicts.filter(isLockfile) : [];
  if (!from || staleLockfiles.length === 0) return { ...merged, staleLockfiles };
  const files = await listTree(repository.git, from);
  const lockfiles = new Map(staleLockfiles.map((path) => [path, files.get(path)]));
  const tree = await writeTree(repository.git, merged.tree, lockfiles);
  return { tree, conflicts: merged.conflicts.filter((path) => !isLockfile(path)), staleLockfiles };
}

/** A commit with the author and message of another. */
export async function recommit(git: Git, commit: string, tree: string, parent: string): Promise<string> {
  const [name, email, message = ''] = (await git.line('log', '-1', '--format=%an%x00%ae%x00%B', commit)).split('\0');
  return git.with({ GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email }).commitTree(tree, [parent], message);
}

/** The files that hold a marker which a merge of `sides` put into one of `paths`, wherever it has been moved since. */
export async function pathsWithMarkers(git: Git, tree: string, paths: string[], sides: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const count = async (pattern: string, revision: string, within: string[]): Promise<Map<string, number>> => {
    const { stdout } = await git.run(['grep', '-czIE', pattern, revision, '--', ...within], { allow: [1] });
    const found = [...stdout.matchAll(/([^\0]*)\0(\d+)\n/g)];
    return new Map(found.map(([, name = '', lines]) => [name.slice(revision.length + 1), Number(lines)]));
  };
  const gained = async (pattern: string, within: string[]): Promise<string[]> => {
    const [now = [], ...before] = await Promise.all([tree, ...sides].map((each) => count(pattern, each, within)));
    const known = (path: string): number => before.reduce((sum, side) => sum + (side.get(path) ?? 0), 0);
    return [...now].flatMap(([path, lines]) => (lines > known(path) ? path : []));
  };
  // A line of seven equals signs is also how some documents underline a heading, so it counts only where it conflicted.
  return [...new Set([...(await gained('^(<{7}|>{7}) [0-9a-f]{40}', [])), ...(await gained('^={7}\r?$', paths))])];
}
