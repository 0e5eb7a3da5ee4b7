import type { Config } from '../../lib/core/config.ts';
import { guardsOver, standingGuards } from '../../lib/core/protection/gate-guards.ts';
import type { Guard, Tree, Version } from '../../lib/core/protection/guard.ts';
import { folderOf } from '../../lib/core/protection/paths.ts';
import { mayHoldTests } from '../../lib/core/protection/test-files.ts';
import { weakening, type Edit } from '../../lib/core/protection/weakened-tests.ts';
import type { Git } from '../../lib/host/repo/git.ts';
import { readBlobs, treeChanges, type TreeEntry } from '../../lib/host/repo/objects.ts';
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
