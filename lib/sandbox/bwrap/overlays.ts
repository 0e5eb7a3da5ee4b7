import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { Memo } from '../../memo.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { probe } from '../../tools/find.ts';
import { PINS } from '../../tools/pins.ts';
import { copyLayer, copyOf } from '../copy-layer.ts';
import type { Backing } from '../folders.ts';
import type { Layer } from '../sandbox.ts';

/** The bwrap options that precede the folder's path inside. */
export const backingOptions = ({ folder, overlay }: Backing): string[] =>
  overlay ? ['--overlay-src', overlay.lower, '--overlay', folder, overlay.work] : ['--bind', folder];

/** bwrap has them from 0.11. */
export async function hasOverlays(bwrap: string): Promise<boolean> {
  return PINS.bwrap.prefers?.(await probe('bwrap', bwrap, {})) ?? false;
}

export const backWithCopy = async (layer: Layer): Promise<Backing> => ({ folder: await copyLayer(layer) });

/**
 * Backs layers with overlays, or with copies where an overlay does not work. That depends on the kernel and on both
 * filesystems, so it is tried once for each pair.
 *
 * @param works Whether a shell command succeeds in a sandbox with these options.
 */
export function layerBacker(
  works: (options: string[], script: string) => Promise<boolean>,
): (layer: Layer) => Promise<Backing> {
  const verdicts = new Memo<boolean>();

  async function tryOverlay({ source, scratch }: Layer): Promise<boolean> {
    const trial = await mkdtemp(join(scratch, 'trial-'));
    const options = backingOptions(await overlay({ source, scratch: trial }));
    // Some filesystems mount an overlay, and then cannot record that a folder was replaced.
    await mkdir(join(trial, 'lower/.trial'), { recursive: true });
    const mount = ['--overlay-src', join(trial, 'lower'), ...options, '/fleet'];
    const verdict = await works(mount, 'rmdir /fleet/.trial && mkdir /fleet/.trial');
    await removeTree(trial);
    return verdict;
  }

  async function canOverlay(layer: Layer): Promise<boolean> {
    const devices = `${(await stat(layer.source)).dev} ${(await stat(layer.scratch)).dev}`;
    // A trial that throws, as on a full disk, is not remembered.
    return verdicts.get(devices, () => tryOverlay(layer));
  }

  return async (layer) => {
    await mkdir(layer.scratch, { recursive: true });
    // A layer stays an overlay or a copy once it has been used, or its writes would be lost.
    const overlaid =
      existsSync(join(layer.scratch, 'upper')) || (!existsSync(copyOf(layer)) && (await canOverlay(layer)));
    return overlaid ? overlay(layer) : backWithCopy(layer);
  };
}

async function overlay({ source, scratch }: Layer): Promise<Backing> {
  const [lower, upper, work] = [await realpath(source), join(scratch, 'upper'), join(scratch, 'work')];
  await Promise.all([upper, work].map((folder) => mkdir(folder, { recursive: true })));
  return { folder: upper, overlay: { lower, work } };
}
