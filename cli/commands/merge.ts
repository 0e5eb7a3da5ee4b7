import { describeSummary } from '../../lib/client/merge-summary.ts';
import { mergeEpic, type MergeOptions } from '../../lib/client/merge-into-base.ts';
import { shortCommit } from '../../lib/domain/ids.ts';
import type { CliContext } from '../context.ts';

export async function merge(context: CliContext, id: string, options: MergeOptions): Promise<void> {
  const { changedNothing, ...result } = await mergeEpic(context, id, options);
  context.report(result, ({ base, commit, partial, ...summary }) => {
    const why = changedNothing ? `${id} changed nothing` : `${base} has all of ${id} already`;
    const outcome = commit
      ? `Merged ${partial ? 'what has landed of ' : ''}${id} into ${base} as ${shortCommit(commit)}.${partial ? ' It goes on with the rest.' : ''}`
      : `${why}, so it is closed, and ${base} did not move.`;
    return `${outcome}\n\n${describeSummary(summary)}`;
  });
}
