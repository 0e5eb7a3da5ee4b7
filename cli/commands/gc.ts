import { FleetError } from '../../lib/errors.ts';
import { plural } from '../../lib/text/format.ts';
import { isMarkedClosed, markClosed } from '../../lib/root/closed-marker.ts';
import { poll } from '../../lib/system/poll.ts';
import { liveSupervisor } from '../../lib/root/supervisor-info.ts';
import { removeTree } from '../../lib/system/remove-tree.ts';
import type { Context } from '../context.ts';
import { findLeftovers, type Leftover } from '../../lib/client/gc/leftovers.ts';
import { findUnusedBlobs } from '../../lib/client/gc/unused-blobs.ts';

interface GcOptions {
  dryRun?: boolean;
  unmerged?: boolean;
}

interface Swept {
  dryRun: boolean;
  removed: { id: string; branch: string | null }[];
  kept: { id: string; unmerged: string }[];
  /** The blobs that nothing refers to. Null if that could not be told without a supervisor. */
  blobs: { count: number; bytes: number } | null;
}

/** A workflow clears its workspaces away just after the journal has said that it closed. */
const CLOSING_MS = 10_000;

export async function gc(context: Context, names: string[], { dryRun = false, unmerged }: GcOptions): Promise<void> {
  const { root, journal } = context;
  const all = await findLeftovers(root, journal);
  const unknown = names.find((name) => !all.some(({ id }) => id === name));
  if (unknown !== undefined)
    throw new FleetError(`${unknown} is no closed epic and no ended node.`, 'See what there is: fleet gc --dry-run');
  const chosen = all.filter(({ id }) => names.length === 0 || names.includes(id));
  const doomed = chosen.filter((leftover) => unmerged || !leftover.unmerged);

  if (!dryRun) {
    if (await liveSupervisor(root))
      await poll(() => chosen.every(({ instanceId }) => isMarkedClosed(root, instanceId)), CLOSING_MS);
    for (const leftover of chosen.filter((each) => doomed.includes(each) || !each.canResume)) {
      markClosed(root, leftover.instanceId);
      await (doomed.includes(leftover)
        ? remove(context, leftover)
        : removeTree(root.instance(leftover.instanceId, 'dependencies')));
    }
  }
  const removed = doomed.map(({ id, branch }) => ({ id, branch: branch?.name ?? null }));
  const kept = chosen.flatMap(({ id, unmerged: what }) => (what && !unmerged ? { id, unmerged: what } : []));
  const unused = await findUnusedBlobs(
    context,
    doomed.map(({ instanceId }) => instanceId),
  );
  const sizes = unused?.flatMap((id) => root.blobs.remove(id, dryRun) ?? []);
  const blobs = sizes ? { count: sizes.length, bytes: sizes.reduce((sum, size) => sum + size, 0) } : null;
  context.report({ dryRun, removed, kept, blobs }, describe);
}

/** The journal forgets it last, so that a run that is cut short can be made again. */
async function remove({ root, journal }: Context, { instanceId, branch }: Leftover): Promise<void> {
  await branch?.checkout.deleteBranch(branch.name, branch.tip);
  await removeTree(root.instance(instanceId, 'ready'));
  await removeTree(root.instance(instanceId));
  journal.forget(instanceId);
}

function describe({ dryRun, removed, kept, blobs }: Swept): string {
  const verb = dryRun ? 'Would remove' : 'Removed';
  const lines = [
    ...removed.map(({ id, branch }) => `${verb} ${id}${branch ? `, with the branch ${branch}` : ''}.`),
    ...kept.map(({ id, unmerged }) => `Kept ${id}, for ${unmerged}. To give that up: fleet gc ${id} --unmerged`),
    ...(blobs?.count ? [`${verb} ${plural(blobs.count, 'unused blob')} (${Math.ceil(blobs.bytes / 1024)} KiB).`] : []),
    ...(blobs
      ? []
      : ['Blobs were kept, since only Temporal can tell which are in use. To free them: fleet up, then fleet gc']),
  ];
  return lines.join('\n') || 'No closed epic or ended node has left anything.';
}
