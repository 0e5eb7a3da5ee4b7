import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { removeTree } from '../system/remove-tree.ts';
import type { Git } from './git.ts';
import { readRefs } from './user-state.ts';

/**
 * A copy of a partial clone has all of its objects. This leaves those that came from its remote, and those in the history
 * of its HEAD, branches and tags. So stashes and files that were once staged go.
 */
export async function dropPrivateObjects(copy: Git, objects: string, original: Git): Promise<void> {
  const tips = [...(await readRefs(original)).map(({ id }) => id), await original.commitOf('HEAD')].filter(Boolean);
  const packs = join(objects, 'pack');
  const args = ['pack-objects', '--quiet', '--revs', '--exclude-promisor-objects', join(packs, 'pack')];
  const kept = `pack-${(await copy.run(args, { input: `${tips.join('\n')}\n` })).stdout.trim()}`;
  for (const name of readdirSync(packs)) {
    const pack = name.replace(/\.\w+$/, '');
    if (pack !== kept && !existsSync(join(packs, `${pack}.promisor`))) await removeTree(join(packs, name));
  }
  for (const name of readdirSync(objects)) if (name !== 'pack') await removeTree(join(objects, name));
}
