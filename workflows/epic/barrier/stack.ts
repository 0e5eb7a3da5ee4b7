// Puts queued changes on top of each other. It only makes copies, so a stack may be thrown away.
import type { Rebased } from '../../../activities/vcs.ts';
import { taskCommitMessage, withBody } from '../../../lib/domain/attempt/commit-message.ts';
import { maySitOn } from '../../../lib/domain/epic/speculation.ts';
import type { QueuedChange, StackEntry } from '../../../lib/domain/epic/state.ts';
import type { Revision } from '../../../lib/domain/ids.ts';
import { oneLine } from '../../../lib/text/format.ts';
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
  for (const [index, change] of changes.entries()) {
    if (!maySitOn(epic.state, change, [...ahead, ...tasksIn(stack)])) continue;
    const parent = topOf({ onto, stack }).commit;
    const make = (): Promise<Copy> => copy(epic, change, parent, changes.slice(index + 1));
    const { revision, conflicts: paths } = await epic.copies.get(keyOf(epic, change, parent), make);
    if (paths.length === 0) stack.push({ change, revision });
    else conflicts.push({ change, paths });
  }
  return { onto, stack, conflicts };
}

const keyOf = ({ state }: BarrierContext, { revision }: QueuedChange, onto: string): string =>
  `${state.settings} ${revision.commit} ${onto}`;

/** A person's own commit keeps its author. */
async function copy(epic: BarrierContext, change: QueuedChange, onto: string, next: QueuedChange[]): Promise<Copy> {
  if (!epic.state.policy.commits.author) return rebase(epic, change, onto, next);
  const { revision, conflicts } = await rebase(epic, change, onto, []);
  if (conflicts.length > 0 || !change.author) return { revision, conflicts };
  const authored = activities(`${change.task}: set the author`).setAuthor(epic.job('barrier'), revision.commit);
  return { revision: await authored, conflicts };
}

/** @param next The changes that go on top of it. The same activity copies those, as far as they apply cleanly. */
async function rebase(epic: BarrierContext, change: QueuedChange, onto: string, next: QueuedChange[]): Promise<Copy> {
  if (change.base === onto) return { revision: change.revision, conflicts: [] };
  const all = [change, ...next];
  const summary = `${oneLine(all.map(({ task }) => task).join(', '), 120)}: rebase`;
  const commits = all.map(({ revision }) => revision.commit);
  const copies = await activities(summary).stackCommits(epic.job('barrier'), commits, onto);
  for (const [index, each] of next.entries()) {
    const [parent, made] = copies.slice(index);
    if (parent && made && made.conflicts.length + made.staleLockfiles.length === 0)
      void epic.copies.get(keyOf(epic, each, parent.revision.commit), () => Promise.resolve(made));
  }
  const [rebased] = copies as [Rebased];
  const isSettled = rebased.conflicts.length > 0 || rebased.staleLockfiles.length === 0;
  return isSettled ? rebased : relock(epic, change, rebased, onto);
}

async function relock(
  epic: BarrierContext,
  { task, author }: QueuedChange,
  rebased: Rebased,
  onto: string,
): Promise<Copy> {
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
