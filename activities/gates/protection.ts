import type { Config } from '../../lib/core/config.ts';
import { isLockfile } from '../../lib/core/manifests.ts';
import { guardsOver, standingGuards } from '../../lib/core/protection/gate-guards.ts';
import type { Guard, Tree, Version } from '../../lib/core/protection/guard.ts';
import { folderOf } from '../../lib/core/protection/paths.ts';
import { mayHoldTests } from '../../lib/core/protection/test-files.ts';
import { weakening, type Edit } from '../../lib/core/protection/weakened-tests.ts';
import { matchesAny } from '../../lib/core/scope.ts';
import type { Git } from '../../lib/host/repo/git.ts';
import { readBlobs, treeChanges, writeTree, type TreeEntry } from '../../lib/host/repo/objects.ts';
import { BaseTrees } from './base-trees.ts';

export interface Change {
  git: Git;
  config: Config;
  base: string;
  commit: string;
  files: string[];
}

export interface ProtectedChange {
  path: string;
  why: string;
}

export interface ChangeInspection {
  /** Every changed path, both sides of a rename included. */
  files: string[];
  /** What counts towards max_files: a rename is one file, and lockfiles do not count. */
  fileCount: number;
  /** What needs a person's permission: fleet.yaml, .fleet/, `protect`, and the scripts and settings behind a gate. */
  protectedPaths: { path: string; why: string }[];
  /** At most one of each kind. */
  flags: { kind: 'ci' | 'tests_removed'; paths: string[]; detail: string }[];
  /** Set if the test gate has to run on the new code with the tests as they were. */
  earlierTests?: { tree: string; paths: string[] };
}

/** What a change needs besides green gates. Nothing under `mayTouch` is protected, flagged or put back. */
export async function inspectChange(change: {
  git: Git;
  config: Config;
  base: string;
  commit: string;
  mayTouch: string[];
}): Promise<ChangeInspection> {
  const { git, base, commit, mayTouch } = change;
  const changes = await treeChanges(git, base, commit);
  const files = changes.map(({ path }) => path).sort();
  const fileCount = changes.filter(({ path, renamedFrom }) => renamedFrom === undefined && !isLockfile(path)).length;
  const found = (await protectedChanges({ ...change, files })).filter(({ path }) => !matchesAny(mayTouch, path));
  const kindOf = (why: string): 'ci' | 'tests_removed' | undefined =>
    why === 'it configures CI' ? 'ci' : /a test file$|tests off$/.test(why) ? 'tests_removed' : undefined;
  const flags = (['ci', 'tests_removed'] as const).flatMap((kind) => {
    const own = found.filter(({ why }) => kindOf(why) === kind);
    const detail = own.map(({ path, why }) => `${path}: ${why}`).join('\n');
    return own.length > 0 ? { kind, paths: own.map(({ path }) => path), detail } : [];
  });
  const inspection = { files, fileCount, flags, protectedPaths: found.filter(({ why }) => !kindOf(why)) };

  const edited = changes.filter(
    ({ path, before }) => before && mayHoldTests(path) && !path.endsWith('.rs') && !matchesAny(mayTouch, path),
  );
  if (edited.length === 0 || edited.length === changes.length) return inspection;
  const tree = await writeTree(git, commit, new Map(edited.map(({ path, before }) => [path, before])));
  return { ...inspection, earlierTests: { tree, paths: edited.map(({ path }) => path) } };
}

const known = new WeakMap<Git, BaseTrees>();

/** The parts of a change that need `may_touch`. */
export async function protectedChanges(change: Change): Promise<ProtectedChange[]> {
  const { git, config, base, files } = change;
  const bases = known.get(git) ?? new BaseTrees(git);
  known.set(git, bases);
  const { tree, guards } = await bases.at(base, config);

  const all = [...standingGuards(config), ...guards];
  const guarded = new Map<string, Guard[]>();
  for (const path of files) guarded.set(path, await inForce(guardsOver(path, all), path, tree));
  const edits = await readEdits(
    change,
    files.filter((path) => mayHoldTests(path) || guarded.get(path)?.some(({ isBroken }) => isBroken)),
  );
  const tests = [...edits.values()].filter(({ path }) => mayHoldTests(path));

  return files.flatMap((path) => {
    const edit = edits.get(path);
    // Behind a symlink, any part could be anything.
    const broken = guarded
      .get(path)
      ?.find(({ isBroken }) => !isBroken || edit?.isLink || isBroken(edit?.before, edit?.after));
    const why = broken?.why ?? (edit && mayHoldTests(path) ? weakening(edit, tests) : undefined);
    return why === undefined ? [] : { path, why };
  });
}

/** A new package may bring settings of its own, for they govern nothing that was there before. */
async function inForce(guards: Guard[], path: string, tree: Tree): Promise<Guard[]> {
  // `.cargo/config.toml` governs the folder that holds `.cargo`.
  const folder = folderOf(path.replace(/(^|\/)\.[^/]+\/.*/s, '$1'));
  if (folder === '' || !guards.some(({ isSettings }) => isSettings)) return guards;
  const existed = (await tree.paths()).some((other) => other.startsWith(`${folder}/`));
  return existed ? guards : guards.filter(({ isSettings }) => !isSettings);
}

async function readEdits({ git, base, commit }: Change, paths: string[]): Promise<Map<string, Edit>> {
  if (paths.length === 0) return new Map();
  const wanted = new Set(paths);
  const changes = (await treeChanges(git, base, commit)).filter(({ path }) => wanted.has(path));
  const entries = changes.flatMap(({ before, after }) => [before, after]);
  const texts = await readBlobs(
    git,
    entries.flatMap((entry) => (entry?.kind === 'file' ? entry.id : [])),
  );
  const textOf = (entry?: TreeEntry): Version => (entry?.kind === 'file' ? texts.get(entry.id) : undefined);
  return new Map(
    changes.map(({ path, before, after, renamedFrom }) => [
      path,
      { path, renamedFrom, before: textOf(before), after: textOf(after), isLink: after?.kind === 'symlink' },
    ]),
  );
}
