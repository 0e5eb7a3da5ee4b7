import { FleetError } from '../../errors.ts';
import { isMarkedClosed, markClosed } from '../../root/closed-marker.ts';
import { liveSupervisor } from '../../root/supervisor-info.ts';
import { poll } from '../../system/poll.ts';
import { removeTree } from '../../system/remove-tree.ts';
import type { ClientContext } from '../context.ts';
import { findLeftovers, type Leftover } from './leftovers.ts';
import { findUnusedBlobs } from './unused-blobs.ts';

export interface GcOptions {
  dryRun?: boolean;
  unmerged?: boolean;
}

export interface GcResult {
  dryRun: boolean;
  removed: { id: string; branch: string | null }[];
  kept: { id: string; unmerged: string }[];
  /** The blobs that nothing refers to. Null if that cannot be known without a supervisor. */
  blobs: { count: number; bytes: number } | null;
}

/** A workflow removes its workspaces just after the journal has said that it closed. */
const CLOSING_MS = 10_000;

export async function collectGarbage(
  context: ClientContext,
  names: string[],
  { dryRun = false, unmerged }: GcOptions,
): Promise<GcResult> {
  const { root, journal } = context;
  const chosen = await findLeftovers(root, journal, names);
  const unknown = names.find((name) => !chosen.some(({ id }) => id === name));
  if (unknown !== undefined)
    throw new FleetError(`${unknown} is no closed epic and no ended node.`, 'See what there is: fleet gc --dry-run');
  const removable = chosen.filter((leftover) => unmerged || !leftover.unmerged);

  if (!dryRun) {
    if (await liveSupervisor(root))
      await poll(() => chosen.every(({ instanceId }) => isMarkedClosed(root, instanceId)), CLOSING_MS);
    for (const leftover of chosen.filter((each) => removable.includes(each) || !each.canResume)) {
      markClosed(root, leftover.instanceId);
      await (removable.includes(leftover)
        ? remove(context, leftover)
        : removeTree(root.instance(leftover.instanceId, 'dependencies')));
    }
  }
  const removed = removable.map(({ id, branch }) => ({ id, branch: branch?.name ?? null }));
  const kept = chosen.flatMap(({ id, unmerged: what }) => (what && !unmerged ? { id, unmerged: what } : []));
  const unused = await findUnusedBlobs(
    context,
    removable.map(({ instanceId }) => instanceId),
  );
  const sizes = unused?.flatMap((id) => root.blobs.remove(id, dryRun) ?? []);
  const blobs = sizes ? { count: sizes.length, bytes: sizes.reduce((sum, size) => sum + size, 0) } : null;
  return { dryRun, removed, kept, blobs };
}

/** Its journal records go last, so that an interrupted gc can be run again. */
async function remove({ root, journal }: ClientContext, { instanceId, branch }: Leftover): Promise<void> {
  await branch?.checkout.deleteBranch(branch.name, branch.tip);
  await removeTree(root.instance(instanceId, 'ready'));
  await removeTree(root.instance(instanceId));
  journal.forget(instanceId);
}
