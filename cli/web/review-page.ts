// What a person reads before they merge an epic or open its pull request.
import type { ClientContext } from '../../lib/client/context.ts';
import { requireEpic } from '../../lib/client/lookup.ts';
import { flagsDigest, type MergeSummary, type Reviewed, summarize } from '../../lib/client/merge-summary.ts';
import { countBaseAhead } from '../../lib/client/status/base-ahead.ts';
import { isClosed } from '../../lib/domain/records.ts';
import { privateGit } from '../../lib/vcs/repository.ts';

export interface ReviewPage extends MergeSummary {
  /** The commit of the base that the epic holds. */
  base: string;
  reviewed: Reviewed;
}

export function readReview({ journal }: ClientContext, id: string): ReviewPage {
  return journal.snapshot(() => {
    const epic = requireEpic(journal, id);
    const summary = summarize(journal, epic);
    return { ...summary, base: epic.base.commit, reviewed: { head: epic.head, flags: flagsDigest(summary.flags) } };
  });
}

/** Between the commits that the page names, so that the diff stands still while more lands. */
export async function readRange(
  { root, journal }: ClientContext,
  id: string,
  from: string,
  to: string,
): Promise<string> {
  const { instanceId } = requireEpic(journal, id);
  return from === to ? '' : privateGit(root.instance(instanceId)).patch(from, to);
}

export async function readBaseAhead({ root, journal }: ClientContext, id: string): Promise<number> {
  const epic = requireEpic(journal, id);
  return isClosed(epic.state) ? 0 : ((await countBaseAhead(root, [epic])).get(epic) ?? 0);
}
