// Reads where an agent has moved a submodule, as `git add` would, from the throwaway `.git` folders of its workspace.
import { rmSync } from 'node:fs';
import { shellWord } from '../../text/shell-quote.ts';
import { type LeftOut, NOT_JJ, WHY } from './files.ts';
import type { GitTree } from './git-tree.ts';
import { readViewHead } from './git-view.ts';
import { type IndexEntry, readIndex } from './index-file.ts';
import { listTree } from '../../vcs/objects.ts';
import type { Survey } from './survey.ts';

export interface SubmoduleChanges {
  /** The new commit by path, or undefined for a submodule that was removed. */
  moves: Map<string, string | undefined>;
  leftOut: LeftOut[];
}

export interface SubmoduleWorkspace {
  top: GitTree;
  /** The commit that the edits are on. */
  parent: string;
  found: Survey['found'];
  /** The index of the workspace's own `.git`, if it can be read. */
  staged: IndexEntry[] | undefined;
  /** The files that differ from a tree's checkout. */
  edits: (tree: GitTree) => Promise<string[]>;
}

export async function readSubmoduleChanges(workspace: SubmoduleWorkspace): Promise<SubmoduleChanges> {
  const { top, found, staged, edits } = workspace;
  const { moves, leftOut }: SubmoduleChanges = { moves: new Map(), leftOut: [] };
  for (const [entry, tree] of top.submodules()) {
    const { path } = entry;
    const isThere = found.get(path)?.isFolder === true;
    if (!found.has(path) && staged?.every((other) => other.path !== path)) {
      moves.set(path, undefined);
      continue;
    }
    const head = isThere && tree.source ? readViewHead(tree.path) : undefined;
    const checkedOut = head === entry.id ? undefined : head;
    const id = checkedOut ?? (await stagedMove(workspace, entry));
    if (id && tree.source && (await tree.source.git.commitOf(id)) !== id) {
      leftOut.push({ path, why: WHY.unknownCommit(id, `git -C ${shellWord(path)} fetch`) });
      continue;
    }
    if (id) moves.set(path, id);
    const edited = checkedOut ? await differencesFrom(tree, checkedOut) : await edits(tree);
    for (const inner of tree.all().slice(1)) edited.push(...(await edits(inner)));
    leftOut.push(...edited.map((file) => ({ path: file, why: WHY.submodule })));
  }
  return { moves, leftOut };
}

/** The view's index starts from the parent, and so does not show a move that an earlier turn made. */
async function stagedMove(
  { top, parent, staged }: SubmoduleWorkspace,
  { path, id }: IndexEntry,
): Promise<string | undefined> {
  const wanted = staged?.find((other) => other.isSubmodule && other.path === path)?.id;
  if (wanted === undefined || wanted === id) return undefined;
  return (await listTree(await top.git(), parent)).get(path)?.id === wanted ? undefined : wanted;
}

async function differencesFrom(tree: GitTree, commit: string): Promise<string[]> {
  const index = `${tree.index}.moved`;
  rmSync(`${index}.lock`, { force: true });
  const git = (await tree.git()).with({ GIT_INDEX_FILE: index });
  await git.run(['read-tree', commit]);
  // To compare a submodule of its own, git would open a `.git` that the agent could write.
  const inner = readIndex(index).flatMap(({ path, isSubmodule }) => (isSubmodule ? path : []));
  if (inner.length > 0) await git.run(['update-index', '--force-remove', '--', ...inner]);
  const skipped = [
    ...inner.map((path) => `${tree.prefix}${path}/`),
    ...tree
      .all()
      .slice(1)
      .map(({ prefix }) => prefix),
  ];
  const listed = await git.list('ls-files', '-z', '--modified', '--others', '--exclude-standard', ...NOT_JJ);
  return listed.map((path) => tree.prefix + path).filter((path) => !skipped.some((prefix) => path.startsWith(prefix)));
}
