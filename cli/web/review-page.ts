// What a person reads before they merge an epic or open its pull request.
import * as z from 'zod';
import type { ClientContext } from '../../lib/client/context.ts';
import { requireEpic } from '../../lib/client/lookup.ts';
import { flagsDigest, type MergeSummary, type Reviewed, summarize } from '../../lib/client/merge-summary.ts';
import { countBaseAhead } from '../../lib/client/status/base-ahead.ts';
import { isClosed } from '../../lib/domain/records.ts';
import { privateGit } from '../../lib/vcs/repository.ts';
import { operationOn } from './operations.ts';
import { type PageReader, patchReader, reader, subject } from './readers.ts';

export interface ReviewPage extends MergeSummary {
  /** The commit of the base that the epic holds. */
  base: string;
  reviewed: Reviewed;
}

const commit = z.string().regex(/^[0-9a-f]{40,64}$/);

export const REVIEW_READERS: Record<string, PageReader> = {
  review: reader(subject, (context, { id }) => readReview(context, id)),
  'base-ahead': reader(subject, (context, { id }) => readBaseAhead(context, id)),
  operation: reader(subject, (context, { id }) => operationOn(context, id)),
  'epic-diff': patchReader(subject.extend({ from: commit, to: commit }), (context, { id, from, to }) =>
    readRange(context, id, from, to),
  ),
};

function readReview({ journal }: ClientContext, id: string): ReviewPage {
  return journal.snapshot(() => {
    const epic = requireEpic(journal, id);
    const summary = summarize(journal, epic);
    return { ...summary, base: epic.base.commit, reviewed: { head: epic.head, flags: flagsDigest(summary.flags) } };
  });
}

/** Between the commits that the page names, so that the diff stands still while more lands. */
async function readRange({ root, journal }: ClientContext, id: string, from: string, to: string): Promise<string> {
  const { instanceId } = requireEpic(journal, id);
  return from === to ? '' : privateGit(root.instance(instanceId)).patch(from, to);
}

async function readBaseAhead({ root, journal }: ClientContext, id: string): Promise<number> {
  const epic = requireEpic(journal, id);
  return isClosed(epic.state) ? 0 : ((await countBaseAhead(root, [epic])).get(epic) ?? 0);
}
