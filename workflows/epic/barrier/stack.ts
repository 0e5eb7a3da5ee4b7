// Puts queued changes on top of each other. It only makes copies, so a stack may be thrown away.
import { taskCommitMessage, withBody } from '../../../lib/domain/attempt/commit-message.ts';
import { maySitOn } from '../../../lib/domain/epic/speculation.ts';
import type { QueuedChange, StackEntry } from '../../../lib/domain/epic/state.ts';
import type { Revision } from '../../../lib/domain/ids.ts';
import { activities } from '../../shared/activities.ts';
import type { BarrierContext } from './context.ts';

export interface Stack {
  onto: Revision;
  stack: StackEntry[];
  conflicts: { change: QueuedChange; paths: string[] }[];
}

/** What is there already, under the changes. */
export interface Beneath {
  /** Changes that are stacked on `onto`. */
  below?: StackEntry[];
  /** Tasks that `onto` holds, and that have not landed. */
  ahead?: string[];
}

type Copy = Awaited<ReturnType<BarrierContext['copies']['get']>>;

export const topOf = ({ onto, stack }: Pick<Stack, 'onto' | 'stack'>): Revision => stack.at(-1)?.revision ?? onto;

export const tasksIn = (stack: StackEntry[]): string[] => stack.map(({ change }) => change.task);

/** A change that was built on one that is missing is left out, and stays in the queue. */
export async function stackChanges(
  epic: BarrierContext,
  onto: Revision,
  changes: QueuedChange[],
  { below = [], ahead = [] }: Beneath = {},
): Promise<Stack> {
  const stack = [...below];
  const conflicts: Stack['conflicts'] = [];
  for (const change of changes) {
    if (!maySitOn(epic.state, change, [...ahead, ...tasksIn(stack)])) continue;
    const parent = topOf({ onto, stack }).commit;
    const key = `${epic.state.settings} ${change.revision.commit} ${parent}`;
    const { revision, conflicts: paths } = await epic.copies.get(key, () => copy(epic, change, parent));
    if (paths.length === 0) stack.push({ change, revision });
    else conflicts.push({ change, paths });
  }
  return { onto, stack, conflicts };
}

/** A person's own commit keeps its author. */
async function copy(epic: BarrierContext, change: QueuedChange, onto: string): Promise<Copy> {
  const { revision, conflicts } = await rebase(epic, change, onto);
  if (conflicts.length > 0 || !change.author || !epic.state.policy.commits.author) return { revision, conflicts };
  const authored = activities(`${change.task}: set the author`).setAuthor(epic.job('barrier'), revision.commit);
  return { revision: await authored, conflicts };
}

async function rebase(epic: BarrierContext, change: QueuedChange, onto: string): Promise<Copy> {
  const { task, base, revision, author } = change;
  if (base === onto) return { revision, conflicts: [] };
  const rebased = await activities(`${task}: rebase`).rebaseCommit(epic.job('barrier'), revision.commit, onto);
  if (rebased.conflicts.length > 0 || rebased.staleLockfiles.length === 0) return rebased;

  const subject = taskCommitMessage(
    epic.state.id,
    epic.graph.get(task),
    author ? epic.state.policy.commits : { subject: '{title}' },
  );
  const { red, fixed = rebased.revision } = await activities(`${task}: relock`).updateLockfiles({
    step: { ...epic.newJob('gates'), name: 'relock' },
    commit: rebased.revision.commit,
    since: onto,
    message: withBody(subject, author?.attempt.thread.summary),
  });
  return { revision: fixed, conflicts: red ? rebased.staleLockfiles : [] };
}
