// Where the folders of a spec go, in every sandbox that mounts them.
import { existsSync, mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { insertsOf, isObstructed } from './inserts.ts';
import { isWithin } from './mounts.ts';
import type { SandboxSpec, Layer } from './sandbox.ts';

export const INSIDE = { workspace: '/fleet/workspace', home: '/fleet/home', state: '/fleet/state' };

/** What is mounted at a path inside: the host folder that takes the writes, alone or as the top of an overlay. */
export interface Backing {
  folder: string;
  overlay?: { lower: string; work: string };
}

/** A turn that Fleet's first release began goes on in its jj workspace, whose `.jj` stays until the next checkout. */
export const hasJj = ({ workspace }: SandboxSpec): boolean =>
  existsSync(join(workspace, '.jj')) && !isObstructed(workspace, '.jj');

/** The home, the state, and what goes into the workspace, parents first. `at` is the path inside. */
export async function placeFolders(
  spec: SandboxSpec,
  back: (layer: Layer) => Promise<Backing>,
): Promise<{ at: string; backing: Backing }[]> {
  const placed = [
    { at: INSIDE.home, backing: typeof spec.home === 'string' ? createFolder(spec.home) : await back(spec.home) },
  ];
  if (spec.state) placed.push({ at: INSIDE.state, backing: createFolder(spec.state) });
  for (const insert of insertsOf(spec)) {
    const at = join(INSIDE.workspace, insert.at);
    const parent = placed.findLast((other) => isWithin(at, other.at));
    const subpath = relative(parent?.at ?? INSIDE.workspace, at);
    const { folder, overlay }: Backing = parent?.backing ?? { folder: spec.workspace };
    if (isObstructed(folder, subpath) || (overlay && isObstructed(overlay.lower, subpath))) continue;
    // No mount point can be made in a read-only workspace.
    if (!parent) mkdirSync(join(spec.workspace, insert.at), { recursive: true });
    placed.push({ at, backing: insert.kind === 'layer' ? await back(insert.layer) : createFolder(insert.folder) });
  }
  return placed;
}

function createFolder(folder: string): Backing {
  mkdirSync(folder, { recursive: true });
  return { folder };
}
