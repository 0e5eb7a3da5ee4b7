/** Which paths of a change need a person's permission, and how to tell an agent beforehand. */
import { oneLine } from '../../text/format.ts';
import type { Edit } from '../edits.ts';
import { folderOf } from '../paths.ts';
import { baseSide } from '../tests/conflicts.ts';
import type { Tree } from '../tree.ts';
import { guardsOver, WHOLE_FILE, type Guard } from './guard.ts';

const MAX_LISTED = 40;

/** A new package may bring settings of its own, because they govern nothing that was there before. */
export async function guardsInForce(path: string, all: Guard[], tree: Tree): Promise<Guard[]> {
  const guards = guardsOver(path, all);
  // `.cargo/config.toml` governs the folder that holds `.cargo`.
  const folder = folderOf(path.replace(/(^|\/)\.[^/]+\/.*/s, '$1'));
  const others = guards.filter(({ isSettings }) => !isSettings);
  return others.length === guards.length || (await tree.hasFolder(folder)) ? guards : others;
}

/** Where the earlier text holds conflicts, the edit is compared with the base branch's side. */
export function brokenGuard({ path, before, after, isLink }: Edit, guards: Guard[]): Guard | undefined {
  // A symlink's content is unknown, so it breaks every guard.
  return guards.find(({ isBroken }) => !isBroken || isLink || isBroken(before && baseSide(before), after, path));
}

/** One line for each file of the tree that is behind a gate, those at the top first. */
export async function describeGuarded(guards: Guard[], tree: Tree): Promise<string[]> {
  const partsOf = (path: string): Set<string> => new Set(guardsOver(path, guards).flatMap(({ part }) => part ?? []));
  const paths = (await tree.paths()).filter((path) => partsOf(path).size > 0);
  const lines = paths
    .sort((a, b) => a.split('/').length - b.split('/').length)
    .slice(0, MAX_LISTED)
    .map((path) =>
      oneLine(partsOf(path).has(WHOLE_FILE) ? path : `${path}: only ${[...partsOf(path)].join(', ')}`, 400),
    );
  return paths.length > MAX_LISTED ? [...lines, `and ${paths.length - MAX_LISTED} more such files`] : lines;
}
