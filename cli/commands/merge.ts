import { describeSummary } from '../../lib/client/merge-summary.ts';
import { describeMerge, mergeEpic, type MergeOptions } from '../../lib/client/merge-into-base.ts';
import type { CliContext } from '../context.ts';

export async function merge(context: CliContext, id: string, options: MergeOptions): Promise<void> {
  const { changedNothing, ...result } = await mergeEpic(context, id, options);
  context.report(result, (shown) => `${describeMerge({ ...shown, changedNothing })}\n\n${describeSummary(shown)}`);
}
