import type { Config } from '../config/config.ts';
import type { InspectedChange } from '../domain/attempt/permission.ts';
import { matchesAny } from '../globs/scope.ts';
import { sha256 } from '../root/blobs.ts';
import { oneLine } from '../text/format.ts';
import { DIFF_TREE, type Git } from '../vcs/git.ts';
import { readBlobs, treeChanges, writeBlob, writeTree, type TreeChange, type TreeEntry } from '../vcs/objects.ts';
import { isLockfile } from '../workspace/setup/manifest-files.ts';
import { isCiFile } from './ci-files.ts';
import type { Edit } from './edits.ts';
import { fixedGuards, gatesAt } from './gates/gate-guards.ts';
import type { Guard, FileText } from './gates/guard.ts';
import { importGuards } from './gates/imported-files.ts';
import { brokenGuard, describeGuarded, guardsInForce } from './gates/protected-paths.ts';
import { planEarlierTests, type EarlierTests } from './tests/earlier-tests.ts';
import { removedTests } from './tests/removed-tests.ts';
import { languageOf } from './tests/test-files.ts';
import { TestGate } from './tests/test-gate.ts';

export interface ChangeInspection extends InspectedChange {
  /** At most one of each kind. */
  flags: { kind: 'ci' | 'tests_removed'; paths: string[]; detail: string }[];
  /**
   * Set if the test gate has to run on the new code with the tests as they were. `tree` is that git tree. `paths` are
   * the tests, helpers, fixtures and snapshots that were edited or removed, and new files that a runner loads by itself.
   */
  earlierTests?: { tree: string; paths: string[] };
}

const DETAIL_LINES = 20;

/** What a change needs besides green gates. Nothing under `mayTouch` is protected, flagged or restored. */
export async function inspectChange(change: {
  git: Git;
  config: Config;
  base: string;
  commit: string;
  mayTouch: string[];
}): Promise<ChangeInspection> {
  const { git, config, commit } = change;
  const isAllowed = (path: string): boolean => matchesAny(change.mayTouch, path);
  const [changes, base] = await Promise.all([treeChanges(git, change.base, commit), gatesAt(git, config, change.base)]);
  const files = changes.map(({ path }) => path).sort();

  const fixed = fixedGuards(config);
  const all = [...fixed, ...base.guards, ...(await importGuards(files, base.guards, base.tree))];
  const guards = new Map<string, Guard[]>();
  for (const path of files) guards.set(path, await guardsInForce(path, all, base.tree));
  const edits = await readEdits(
    git,
    changes,
    (path) => !!languageOf(path) || path.endsWith('.snap') || !!guards.get(path)?.some(({ isBroken }) => isBroken),
  );
  const broken = edits.flatMap((edit) => {
    const guard = brokenGuard(edit, guards.get(edit.path) ?? []);
    return guard ? { path: edit.path, guard } : [];
  });
  const gateFiles = new Set(broken.filter(({ guard }) => !fixed.includes(guard)).map(({ path }) => path));

  // A change to the gate lands only with permission, and then it is the new gate that has to find the tests.
  const { testRun } = gateFiles.size > 0 ? await gatesAt(git, config, commit) : base;
  const gate = new TestGate(base.tree, testRun, edits);
  const loaded = gate.loadedAmong(files);
  const removed = (await removedTests(edits, gate, loaded)).filter(({ path }) => !isAllowed(path));
  const ci = edits.flatMap(({ path, status }) => (isCiFile(path) && !isAllowed(path) ? { path, why: status } : []));
  const earlier = await planEarlierTests(edits, base.tree, { isAllowed, gateFiles, loaded });
  const protectedPaths = broken.flatMap(({ path, guard }) => (isAllowed(path) ? [] : { path, why: guard.why }));
  const guarded = protectedPaths.map(({ path }) => path);

  return {
    files,
    fileCount: changes.filter(({ path, renamedFrom }) => renamedFrom === undefined && !isLockfile(path)).length,
    protectedPaths,
    protectedEdits: guarded.length > 0 ? await digestEdits(git, change.base, commit, guarded) : [],
    flags: [...flagOf('ci', ci), ...flagOf('tests_removed', removed)],
    ...(earlier && {
      earlierTests: { tree: await writeEarlierTree(git, commit, changes, earlier), paths: earlier.paths },
    }),
  };
}

/** What needs permission in a commit, one short line each, for a prompt. */
export async function listProtected(git: Git, config: Config, commit: string): Promise<string[]> {
  const base = await gatesAt(git, config, commit);
  base.described ??= await describeGuarded(base.guards, base.tree);
  return ['fleet.yaml', '.fleet/', ...config.protect, ...base.described];
}

async function readEdits(
  git: Git,
  changes: readonly TreeChange[],
  isWanted: (path: string) => boolean,
): Promise<Edit[]> {
  const entries = changes.filter(({ path }) => isWanted(path)).flatMap(({ before, after }) => [before, after]);
  const files = entries.flatMap((entry) => (entry?.kind === 'file' ? entry : []));
  const texts = await readBlobs(git, files);
  const textOf = (entry?: TreeEntry): FileText => (entry?.kind === 'file' ? texts.get(entry.id) : undefined);
  return changes
    .map(({ path, before, after, renamedFrom }): Edit => ({
      path,
      renamedFrom,
      status: !before ? 'added' : after ? 'modified' : 'deleted',
      before: textOf(before),
      after: textOf(after),
      isLink: after?.kind === 'symlink',
    }))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

async function digestEdits(git: Git, base: string, commit: string, paths: string[]): Promise<string[]> {
  const patch = await git.text(...DIFF_TREE, '-p', '-U1', '--binary', base, commit, '--', ...paths);
  return patch.split(/^(?=diff --git )/m).map((part) => sha256(part.replace(/^(index|@@) .*\n/gm, '')).slice(0, 32));
}

function flagOf(kind: 'ci' | 'tests_removed', found: { path: string; why: string }[]): ChangeInspection['flags'] {
  if (found.length === 0) return [];
  const lines = found.slice(0, DETAIL_LINES).map(({ path, why }) => oneLine(`${path}: ${why}`));
  if (found.length > lines.length) lines.push(`and ${found.length - lines.length} more`);
  return [{ kind, paths: [...new Set(found.map(({ path }) => path))].sort(), detail: lines.join('\n') }];
}

async function writeEarlierTree(
  git: Git,
  commit: string,
  changes: readonly TreeChange[],
  { files }: EarlierTests,
): Promise<string> {
  const earlier = new Map(changes.map(({ path, before }) => [path, before]));
  const entries = new Map<string, TreeEntry | undefined>();
  for (const [path, file] of files) {
    const entry = file && earlier.get(file.from);
    entries.set(path, entry && file.text !== undefined ? { ...entry, id: await writeBlob(git, file.text) } : entry);
  }
  return writeTree(git, commit, entries);
}
