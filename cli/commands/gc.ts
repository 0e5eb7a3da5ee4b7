import { collectGarbage, type GcOptions, type GcResult } from '../../lib/client/gc/gc.ts';
import { plural } from '../../lib/text/format.ts';
import type { CliContext } from '../context.ts';

export async function gc(context: CliContext, names: string[], options: GcOptions): Promise<void> {
  context.report(await collectGarbage(context, names, options), describeGc);
}

function describeGc({ dryRun, removed, kept, blobs }: GcResult): string {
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
