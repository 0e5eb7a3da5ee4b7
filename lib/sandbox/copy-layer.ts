import { existsSync, statSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { removeTree } from '../system/remove-tree.ts';
import { run } from '../system/run.ts';
import type { Layer } from './sandbox.ts';

export const copyOf = (layer: Layer): string => join(layer.scratch, 'copy');

/** A layer without an overlay: a copy of the source, made once for each scratch folder. */
export async function copyLayer(layer: Layer): Promise<string> {
  const copy = copyOf(layer);
  if (!existsSync(copy)) await copyFolder(layer.source, copy);
  return copy;
}

/** The copy appears whole or not at all. */
export async function copyFolder(from: string, to: string): Promise<void> {
  const partial = resolve(`${to}.partial`);
  await removeTree(partial);
  await mkdir(partial, { recursive: true });
  // On macOS, `-c` makes clones, which take no room. It fails from one volume to another.
  const canClone = process.platform === 'darwin' && statSync(from).dev === statSync(partial).dev;
  const [cp, flags] = canClone ? ['/bin/cp', '-ac'] : ['cp', '-a'];
  await run(cp, [flags, `${resolve(from)}/.`, partial]);
  await rename(partial, to);
}
