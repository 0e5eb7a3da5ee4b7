import { describeSummary } from '../../lib/client/merge-summary.ts';
import { mergeEpic } from '../../lib/client/merge-into-base.ts';
import { shortCommit } from '../../lib/domain/ids.ts';
import type { CliContext } from '../context.ts';

export async function merge(context: CliContext, id: string, { squash }: { squash?: boolean }): Promise<void> {
  const { changedNothing, ...result } = await mergeEpic(context, id, squash);
  context.report(result, ({ base, commit, ...summary }) => {
    const why = changedNothing ? `${id} changed nothing` : `${base} has all of ${id} already`;
    const outcome = commit
      ? `Merged ${id} into ${base} as ${shortCommit(commit)}.`
      : `${why}, so it is closed, and ${base} did not move.`;
    return `${outcome}\n\n${describeSummary(summary)}`;
  });
}
