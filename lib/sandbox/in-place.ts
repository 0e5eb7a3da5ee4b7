// For sandboxes that cannot mount: the folders of a spec keep their paths, and layers and caches are moved into place.
import { existsSync, realpathSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { codeOf } from '../errors.ts';
import { removeTree } from '../system/remove-tree.ts';
import { copyFolder, copyOf } from './copy-layer.ts';
import { type Insert, insertsOf, isObstructed } from './inserts.ts';
import { relocate } from './relocate.ts';
import type { Layer, Places, Sandbox, SandboxSpec } from './sandbox.ts';

export const realPlaces: Sandbox['inside'] = ({ workspace, home: given, state }) => {
  const home = realPath(typeof given === 'string' ? given : copyOf(given));
  return { workspace: realPath(workspace), home, state: state ? realPath(state) : home };
};

/** Its last parts need not exist yet. */
function realPath(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : join(realPath(dirname(path)), basename(path));
}

/** @param undos Gets the steps that take the folders out again, to be run last first. @returns Where they are. */
export async function moveFoldersIn(spec: SandboxSpec, undos: (() => unknown)[]): Promise<string[]> {
  const places = realPlaces(spec);
  if (typeof spec.home !== 'string') await relocatedCopy(spec.home, places);
  await Promise.all([places.home, places.state].map((folder) => mkdir(folder, { recursive: true })));
  const inserted: string[] = [];
  for (const insert of insertsOf(spec)) {
    if (isObstructed(places.workspace, insert.at)) continue;
    undos.push(await moveIn(insert, places));
    inserted.push(join(places.workspace, insert.at));
  }
  return inserted;
}

/** It is made once for each scratch folder, and appears whole or not at all. */
async function relocatedCopy(layer: Layer, places: Places): Promise<string> {
  const copy = copyOf(layer);
  if (existsSync(copy)) return copy;
  const draft = `${copy}.draft`;
  await removeTree(draft);
  await copyFolder(layer.source, draft);
  await relocate(layer.source, draft, layer.madeIn, places);
  await rename(draft, copy);
  return copy;
}

/**
 * Moves a folder into the workspace, and returns a function that moves it back. A symlink would not do: ignore rules
 * such as `target/` miss it, and relative links inside the folder would break.
 */
async function moveIn(insert: Insert, places: Places): Promise<() => Promise<void>> {
  const { workspace } = places;
  const folder = insert.kind === 'layer' ? await relocatedCopy(insert.layer, places) : insert.folder;
  const [place, covered] = [join(workspace, insert.at), `${folder}.covered`];
  await mkdir(folder, { recursive: true });
  await move(place, covered);
  await move(folder, place);
  // After a crash a layer is copied again, and a cache is empty.
  if (insert.kind === 'cache') await mkdir(folder, { recursive: true });
  return async () => {
    if (isObstructed(workspace, insert.at)) return removeTree(covered);
    await move(place, folder);
    await move(covered, place);
    await mkdir(folder, { recursive: true });
  };
}

/** Replaces `to` with `from`, if there is one. */
async function move(from: string, to: string): Promise<void> {
  if (!existsSync(from)) return;
  await removeTree(to);
  await mkdir(dirname(to), { recursive: true });
  await rename(from, to).catch(async (error: unknown) => {
    if (codeOf(error) !== 'EXDEV') throw error;
    await copyFolder(from, to);
    await removeTree(from);
  });
}
