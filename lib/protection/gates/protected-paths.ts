/** Which paths of a change need a person's permission, and how to tell an agent beforehand. */
import { oneLine } from '../../text/format.ts';
import type { Edit } from '../edits.ts';
import { folderOf } from '../paths.ts';
import { baseSide } from '../tests/conflicts.ts';
import { guardsOver } from './gate-guards.ts';
import type { Guard, Tree } from './guard.ts';

const MAX_LISTED = 40;

/** A new package may bring settings of its own, because they govern nothing that was there before. */
export async function guardsInForce(path: string, all: Guard[], tree: Tree): Promise<Guard[]> {
  const guards = guardsOver(path, all);
  // `.cargo/config.toml` governs the folder that holds `.cargo`.
  const folder = folderOf(path.replace(/(^|\/)\.[^/]+\/.*/s, '$1'));
  if (folder === '' || !guards.some(({ isSettings }) => isSettings)) return guards;
  const existed = (await tree.paths()).some((other) => other.startsWith(`${folder}/`));
  return existed ? guards : guards.filter(({ isSettings }) => !isSettings);
}

/** Where the earlier text holds conflicts, the edit is compared with the base branch's side. */
export function brokenGuard({ path, before, after, isLink }: Edit, guards: Guard[]): Guard | undefined {
  // A symlink's content is unknown, so it breaks every guard.
  return guards.find(({ isBroken }) => !isBroken || isLink || isBroken(before && baseSide(before), after, path));
}

/** One line for each file of the tree that is behind a gate, those at the top first. */
export async function describeGuarded(guards: Guard[], tree: Tree): Promise<string[]> {
  const lines: string[] = [];
  const paths = (await tree.paths()).filter((path) => guardsOver(path, guards).some(({ isImplied }) => !isImplied));
  for (const path of paths.sort((a, b) => a.split('/').length - b.split('/').length).slice(0, MAX_LISTED)) {
    const over = guardsOver(path, guards).filter(({ isImplied }) => !isImplied);
    const parts = over.every(({ part }) => part) ? [...new Set(over.map(({ part }) => part))] : [];
    lines.push(oneLine(parts.length > 0 ? `${path}: only ${parts.join(', ')}` : path, 400));
  }
  return paths.length > MAX_LISTED ? [...lines, `and ${paths.length - MAX_LISTED} more such files`] : lines;
}
