// Decides which edits go into a commit, and stages them in a copy of the tree's index. The tree's own index and files
// stay as they are, so after a crash the same edits are found again.
import { copyFileSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { LIMITS } from '../../config/limits.ts';
import { type Git, nulTerminated } from '../../vcs/git.ts';
import { lfsIds } from '../../vcs/lfs.ts';
import { readBlobs, setIndexEntries } from '../../vcs/objects.ts';
import type { Repository } from '../../vcs/repository.ts';
import { type LeftOut, WHY } from './left-out.ts';
import { listIndex, SUBMODULE_MODE } from './git-index.ts';
import { type GitTree, isAttributesFile } from './git-tree.ts';
import { findIgnoredSource } from './ignored-source.ts';
import { readSubmoduleChanges } from './submodule-moves.ts';
import { leftovers, scanTree, type TreeScan } from './scan.ts';

export interface StagingRequest {
  /** The commit that the edits are on. */
  parent: string;
  /** Ignored files that were added with `git add -f`. */
  forced: string[];
  /** The task's scope. Where there is one, even an empty one, ignored files that seem to be source are reported. */
  scope?: string[];
}

export interface StagedEdits {
  /** Aimed at `index`. */
  git: Git;
  index: string;
  leftOut: LeftOut[];
  /** Whether the folder already holds exactly what a checkout of `index` would. */
  matchesFiles: boolean;
  /** What is in the folder. */
  seen: TreeScan;
}

export async function stageEdits(repository: Repository, tree: GitTree, request: StagingRequest): Promise<StagedEdits> {
  const seen = await scanTree(tree.path);
  const entries = await tree.entries();
  const submodules = await readSubmoduleChanges(tree, request.parent, seen);
  const { paths, leftOut } = await selectEdits(tree, seen, request, submodules.leftOut);

  const index = `${tree.index}.staged`;
  rmSync(`${index}.lock`, { force: true });
  copyFileSync(tree.index, index);
  const hasAttributes = [entries, seen.found].some((files) => [...files.keys()].some(isAttributesFile));
  // git would not store an object that it can borrow from the user's repository, and Fleet's own would then lack it.
  const env = { GIT_INDEX_FILE: index, GIT_ALTERNATE_OBJECT_DIRECTORIES: '' };
  const git = (hasAttributes ? await tree.gitWithOrigin() : tree.git).with(env);

  const isFile = (path: string): boolean => seen.found.get(path)?.isFolder === false;
  const tracked = paths.filter((path) => entries.has(path));
  // Setting an entry again clears its timestamps. git then reads the file, however well an edit was disguised.
  await setIndexEntries(git, [
    ...tracked.map((path) => [path, isFile(path) ? entries.get(path) : undefined] as const),
    ...[...submodules.moves].map(([path, id]) => [path, id ? { mode: SUBMODULE_MODE, id } : undefined] as const),
  ]);
  leftOut.push(...(await addFiles(git, paths.filter(isFile))));
  if (hasAttributes) {
    const refused = await refusedByFilter(repository, tree, { git, index }, paths.filter(isFile));
    await setIndexEntries(
      git,
      refused.map(({ path }) => [path, entries.get(path)]),
    );
    leftOut.push(...refused);
  }

  const isPlain = !hasAttributes && leftOut.length === 0 && (await tree.submodules()).length === 0;
  const matchesFiles = isPlain && leftovers(seen, [...entries.keys(), ...paths].filter(isFile)).length === 0;
  return { git, index, leftOut, matchesFiles, seen };
}

/** The paths to add, change or remove, and the edits that cannot be stored. */
async function selectEdits(
  tree: GitTree,
  seen: TreeScan,
  { forced, scope }: StagingRequest,
  inSubmodules: LeftOut[],
): Promise<{ paths: string[]; leftOut: LeftOut[] }> {
  const { git } = tree;
  const { found } = seen;
  const [entries, submodules] = [await tree.entries(), await tree.descendants()];
  const views = submodules.flatMap(({ prefix, source }) => (source ? `${prefix}.git` : []));
  const nested = await git.unignored(seen.repositories.filter((path) => path.includes('/') && !views.includes(path)));
  const leftOut = [
    ...(await git.unignored(seen.misnamed)).map((path) => ({ path, why: WHY.misnamed })),
    ...inSubmodules,
    ...nested.map((path) => ({ path, why: WHY.nested })),
  ];

  const repositories = [...submodules.map(({ prefix }) => prefix), ...nested.map((path) => `${dirname(path)}/`)];
  const isInRepository = (path: string): boolean => repositories.some((folder) => `${path}/`.startsWith(folder));
  const edited = new Set([...(await tree.editedFiles(seen)), ...forced.filter((path) => found.has(path))]);
  const paths = [...edited].filter((path) => {
    const isLarge = (found.get(path)?.size ?? 0) > Math.max(LIMITS.newFileBytes, entries.get(path)?.size ?? 0);
    if (isLarge) leftOut.push({ path, why: entries.has(path) ? WHY.grown : WHY.large });
    return !isLarge && !isInRepository(path);
  });
  if (scope) {
    const ignored: string[] = [];
    for (const [path, { isFolder }] of found)
      if (!isFolder && !entries.has(path) && !edited.has(path) && !isInRepository(path)) ignored.push(path);
    leftOut.push(...(await findIgnoredSource(git, ignored, [...entries.keys(), ...edited], scope)));
  }
  return { paths, leftOut };
}

/** @returns The files that git will not take, such as text that is not in the encoding that its attributes name. */
async function addFiles(git: Git, paths: string[]): Promise<LeftOut[]> {
  const [first] = paths;
  if (first === undefined) return [];
  const args = ['update-index', '--add', '--replace', '-z', '--stdin'];
  const { code, stderr } = await git.run(args, { input: nulTerminated(paths), allow: [128] });
  // git skips a name that it forbids, such as `.GIT`, and exits with 0.
  if (code === 0 && !/^Ignoring path /m.test(stderr)) return [];
  if (/No space left on device/.test(stderr)) throw new Error(stderr);
  if (paths.length === 1) return [{ path: first, why: `git says: ${stderr.trim()}` }];
  const half = paths.length >> 1;
  return [...(await addFiles(git, paths.slice(0, half))), ...(await addFiles(git, paths.slice(half)))];
}

/** The staged files that did not go through their filter as they would in the user's repository. */
async function refusedByFilter(
  repository: Repository,
  tree: GitTree,
  { git, index }: Pick<StagedEdits, 'git' | 'index'>,
  paths: string[],
): Promise<LeftOut[]> {
  if ((await filtersOf(git, paths)).size === 0) return [];
  // Content that is stored already, as after a rename, needs no filter.
  const stored = new Set([...(await tree.entries()).values()].map(({ id }) => id));
  const staged = [...(await listIndex(git, index)).values()];
  const fresh = staged.filter(({ id, mode }) => mode !== SUBMODULE_MODE && !stored.has(id));
  const { filters, hasLfs } = await tree.origin();
  const named = await filtersOf(
    git,
    fresh.map(({ path }) => path),
  );
  const refused = [...named].flatMap(([path, filter]) =>
    filters.includes(filter) ? { path, why: WHY.filtered(filter) } : [],
  );
  const inLfs = fresh.filter(({ path }) => named.get(path) === 'lfs');
  const why = repository.isOnRunner ? WHY.lfsOnRunner : hasLfs ? undefined : WHY.lfsNotSetUp;
  if (why) return [...refused, ...inLfs.map(({ path }) => ({ path, why }))];

  // The filter lets a file through that is a pointer already, and no checkout could fill that in.
  const pointers = await readBlobs(git, inLfs);
  for (const { path, id } of inLfs)
    for (const content of lfsIds(pointers.get(id) ?? ''))
      if (!(await repository.hasLfsContent(content))) refused.push({ path, why: WHY.lfsContent });
  return refused;
}

/** For those of `paths` that have one. */
async function filtersOf(git: Git, paths: string[]): Promise<Map<string, string>> {
  if (paths.length === 0) return new Map();
  const input = nulTerminated(paths);
  const { stdout } = await git.run(['check-attr', '--cached', '-z', '--stdin', 'filter'], { input });
  const matches = [...stdout.matchAll(/([^\0]*)\0filter\0([^\0]*)\0/g)];
  return new Map(
    matches.flatMap(([, path = '', filter = '']) => (filter === 'unspecified' ? [] : [[path, filter] as const])),
  );
}
