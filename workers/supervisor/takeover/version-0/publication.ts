// The branch of version 0 can be ahead of its journal. Its history says which commit on the way is which task's.
import type { Merged } from '../../../../activities/vcs.ts';
import type { Change, Publication, StackEntry } from '../../../../lib/domain/epic/state.ts';
import type { Revision } from '../../../../lib/domain/ids.ts';
import type { Base } from '../../../../lib/domain/records.ts';
import type { ChildResult } from '../../../../workflows/contract.ts';
import type { SavedEpic } from '../../../../workflows/epic/workflow.ts';
import type { Run } from '../../../temporal/history.ts';
import { parseAttemptId } from './attempt-id.ts';
import { type JournalHistory, objectsIn } from './journal.ts';

export type TaskChange = Change & { task: string };

/** Every change that was made for a task, oldest first. */
export function changesOf(run: Run, history: JournalHistory): TaskChange[] {
  const { queue = [], reports = [] } = run.input as SavedEpic;
  const results = [
    ...reports.map((report) => ({ id: report.child, result: report })),
    ...history.calls('outlive').map(({ args, result }) => ({ id: args[0] as string, result })),
    ...run.children,
  ];
  const passed = results.flatMap(({ id, result }) => {
    const outcome = (result as Partial<ChildResult> | null | undefined)?.result;
    const task = parseAttemptId(id)?.task;
    return task && outcome?.kind === 'passed' ? { ...outcome.change, task } : [];
  });
  const byHand = history.calls('squash').flatMap(({ args, result }) => {
    const task = /^Fleet-Task: (.+)$/m.exec((args[1] as { message: string }).message)?.[1];
    return task && result ? { ...(result as Change), task } : [];
  });
  return [...queue, ...passed, ...byHand];
}

/** The journal names a commit without its tree. Whichever step made the commit has said both. */
export function revisionIn({ input, activities, children }: Run, commit: string): Revision {
  for (const each of objectsIn([input, [...activities, ...children].map(({ result }) => result)]))
    if (each.commit === commit && typeof each.tree === 'string' && each.tree) return { commit, tree: each.tree };
  return { commit, tree: '' };
}

/**
 * All that was published past `head`, or was about to be, as one publication.
 * @returns With it, the commit that the branch is known to hold.
 */
export function unrecordedPublication(
  run: Run,
  history: JournalHistory,
  { head, base }: { head: string; base: Base },
): { from: string; publishing?: Publication } {
  const all = history.calls('publish').map(({ args, result, event }) => {
    const [, , from = '', to = ''] = args as string[];
    return { from, to, moved: !!result, event };
  });
  const unrecorded = all.filter(
    ({ from, to, event }) =>
      (from === head || event > history.cut) && !all.some((each) => each.to === to && each.moved),
  );
  const last = unrecorded.at(-1);
  if (!last) return { from: head };

  const changes = changesOf(run, history);
  const rebases = history.calls('rebase').map(({ args, result }) => {
    const [, source, onto = ''] = args as string[];
    return { source, onto, made: (result as { revision?: Revision } | undefined)?.revision?.commit };
  });
  function entriesUpTo(commit: string, from: string): StackEntry[] {
    const rebase = rebases.find(({ made }) => made === commit);
    const change = changes.find(({ revision }) => revision.commit === (rebase?.source ?? commit));
    if (commit === from || !change) return [];
    const entry = { change: { ...change, order: 0, flags: [] }, revision: revisionIn(run, commit) };
    return [...entriesUpTo(rebase?.onto ?? change.base, from), entry];
  }

  const distinct = [...new Map(unrecorded.map(({ from, to }) => [to, from]))];
  const publishing: Publication = {
    to: revisionIn(run, last.to),
    landed: distinct.flatMap(([to, from]) => entriesUpTo(to, from)),
  };
  const sync = unrecorded.findLast(({ from, to }) => entriesUpTo(to, from).length === 0);
  const merge = sync && history.calls('merge').findLast(({ event }) => event < sync.event);
  if (merge) {
    const rewritten = base.rewritten || (merge.result as Merged).rewritten;
    publishing.base = { ...base, commit: (merge.args[1] as { base: string }).base, rewritten };
  }
  return { from: last.from, publishing };
}
