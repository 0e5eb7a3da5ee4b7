// Where a box's own folders go, in every sandbox that mounts them.
import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { insertsOf, isObstructed } from './inserts.ts';
import { type Backing, bound } from './overlays.ts';
import type { SandboxSpec, Layer } from './sandbox.ts';
import { isWithin } from './view.ts';

export const INSIDE = { workspace: '/fleet/workspace', home: '/fleet/home', state: '/fleet/state' };

export const hasJj = ({ workspace }: SandboxSpec): boolean =>
  existsSync(join(workspace, '.jj')) && !isObstructed(workspace, '.jj');

/** The home, the state, and what goes into the workspace, parents first. `at` is the path inside. */
export async function placeFolders(
  box: SandboxSpec,
  back: (layer: Layer) => Promise<Backing>,
): Promise<{ at: string; backing: Backing }[]> {
  const placed = [{ at: INSIDE.home, backing: await (typeof box.home === 'string' ? made(box.home) : back(box.home)) }];
  if (box.state) placed.push({ at: INSIDE.state, backing: await made(box.state) });
  for (const insert of insertsOf(box)) {
    const at = join(INSIDE.workspace, insert.at);
    const parent = placed.findLast((other) => isWithin(at, other.at));
    const way = relative(parent?.at ?? INSIDE.workspace, at);
    if ((parent?.backing.folders ?? [box.workspace]).some((folder) => isObstructed(folder, way))) continue;
    // No mount point can be made in a read-only workspace.
    if (!parent) await mkdir(join(box.workspace, insert.at), { recursive: true });
    placed.push({ at, backing: await (insert.kind === 'layer' ? back(insert.layer) : made(insert.folder)) });
  }
  return placed;
}

async function made(folder: string): Promise<Backing> {
  await mkdir(folder, { recursive: true });
  return bound(folder);
}
