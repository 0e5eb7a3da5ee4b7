// Reads where an agent has moved a submodule, as `git add` would, from the throwaway `.git` folders of its workspace.
import { rmSync } from 'node:fs';
import { shellWord } from '../../text/shell-quote.ts';
import { listTree } from '../../vcs/objects.ts';
import { type LeftOut, WHY } from './left-out.ts';
import { type IndexEntry, listIndex, SUBMODULE_MODE } from './git-index.ts';
import { type GitTree, WITHOUT_JJ } from './git-tree.ts';
import { readViewHead, readViewIndex } from './git-view.ts';
import type { TreeScan } from './scan.ts';

export interface SubmoduleChanges {
  /** The new commit by path, or undefined for a submodule that was removed. */
  moves: Map<string, string | undefined>;
  leftOut: LeftOut[];
}

/** @param parent The commit that the edits are on. */
export async function readSubmoduleChanges(top: GitTree, parent: string, seen: TreeScan): Promise<SubmoduleChanges> {
  const { moves, leftOut }: SubmoduleChanges = { moves: new Map(), leftOut: [] };
  const submodules = await top.submodules();
  const staged = submodules.length > 0 ? await readViewIndex(top.git, top.path) : undefined;
  for (const [entry, tree] of submodules) {
    const { path } = entry;
    const isThere = seen.found.get(path)?.isFolder === true;
    if (!seen.found.has(path) && staged?.has(path) === false) {
      moves.set(path, undefined);
      continue;
    }
    const head = isThere && tree.source ? readViewHead(tree.path) : undefined;
    const checkedOut = head === entry.id ? undefined : head;
    const id = checkedOut ?? (await stagedMove(top, parent, entry, staged?.get(path)));
    if (id && tree.source && (await tree.source.git.commitOf(id)) !== id) {
      leftOut.push({ path, why: WHY.unknownCommit(id, `git -C ${shellWord(path)} fetch`) });
      continue;
    }
    if (id) moves.set(path, id);
    const edited = checkedOut ? await differencesFrom(tree, checkedOut) : await tree.editedFiles(seen);
    for (const inner of await tree.descendants()) edited.push(...(await inner.editedFiles(seen)));
    leftOut.push(...edited.map((file) => ({ path: file, why: WHY.submodule })));
  }
  return { moves, leftOut };
}

/** The view's index starts from the parent, and so does not show a move that an earlier turn made. */
async function stagedMove(
  top: GitTree,
  parent: string,
  { path, id }: IndexEntry,
  staged: IndexEntry | undefined,
): Promise<string | undefined> {
  if (staged?.mode !== SUBMODULE_MODE || staged.id === id) return undefined;
  return (await listTree(top.git, parent)).get(path)?.id === staged.id ? undefined : staged.id;
}

async function differencesFrom(tree: GitTree, commit: string): Promise<string[]> {
  const index = `${tree.index}.moved`;
  rmSync(`${index}.lock`, { force: true });
  const git = (await tree.gitWithOrigin()).with({ GIT_INDEX_FILE: index });
  await git.run(['read-tree', commit]);
  // To compare a submodule of its own, git would open a `.git` that the agent could write.
  const entries = [...(await listIndex(git, index)).values()];
  const inner = entries.flatMap(({ path, mode }) => (mode === SUBMODULE_MODE ? path : []));
  if (inner.length > 0) await git.run(['update-index', '--force-remove', '--', ...inner]);
  const skipped = [
    ...inner.map((path) => `${tree.prefix}${path}/`),
    ...(await tree.descendants()).map(({ prefix }) => prefix),
  ];
  const listed = await git.list('ls-files', '-z', '--modified', '--others', '--exclude-standard', ...WITHOUT_JJ);
  return listed.map((path) => tree.prefix + path).filter((path) => !skipped.some((prefix) => path.startsWith(prefix)));
}
