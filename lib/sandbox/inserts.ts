// The folders that a sandbox puts inside its workspace: layers and caches.
import { lstatSync } from 'node:fs';
import { isAbsolute, join, normalize, resolve } from 'node:path';
import { FleetError } from '../errors.ts';
import type { SandboxSpec, Layer } from './sandbox.ts';

/** `at` is relative to the workspace. */
export type Insert = { kind: 'layer'; at: string; layer: Layer } | { kind: 'cache'; at: string; folder: string };

/** Parents first. */
export function insertsOf({ layers, caches }: SandboxSpec): Insert[] {
  // Such a folder is often one that `setup` made, and a symlink in its place would show any folder of the host.
  for (const folder of [...Object.values(layers).map(({ source }) => source), ...Object.values(caches)]) {
    if (!lstatSync(resolve(folder), { throwIfNoEntry: false })?.isSymbolicLink()) continue;
    throw new FleetError(`The sandbox keeps only folders, and ${folder} is a symlink.`, 'Make `setup` write a folder.');
  }
  return [
    ...Object.entries(layers).map(([at, layer]): Insert => ({ kind: 'layer', at: checked(at), layer })),
    ...Object.entries(caches).map(([at, folder]): Insert => ({ kind: 'cache', at: checked(at), folder })),
  ].sort((a, b) => a.at.length - b.at.length);
}

function checked(path: string): string {
  const clean = normalize(path).replace(/\/$/, '');
  if (isAbsolute(path) || ['.', '..', '.jj'].includes(clean.split('/')[0] ?? '.')) {
    throw new FleetError(
      `${path} is not a folder inside the workspace, so the sandbox cannot keep it.`,
      'Give a path from the top of the checkout in fleet.yaml, such as: cache: [target]',
    );
  }
  return clean;
}

/**
 * Whether a symlink or a file lies anywhere on the way from `folder` to `path`. Such a place gets no layer or cache:
 * following the symlink would leave the workspace, and deleting it would change the tree that the gates judge.
 */
export function isObstructed(folder: string, path: string): boolean {
  let current = folder;
  for (const part of path.split('/')) {
    current = join(current, part);
    const stats = lstatSync(current, { throwIfNoEntry: false });
    // A character device is how an overlay records that something was deleted.
    if (!stats || stats.isCharacterDevice()) return false;
    if (!stats.isDirectory()) return true;
  }
  return false;
}
