// A change does not land while its agent has a message to read or has not seen the task's present spec, nor if what it
// was built on has been turned away.
import { withNewSpec } from '../../../lib/domain/attempt/progress.ts';
import { hasStaleBase, STALE_BASE } from '../../../lib/domain/epic/speculation.ts';
import type { QueuedChange } from '../../../lib/domain/epic/state.ts';
import { changeDequeued } from '../../../lib/domain/epic/transitions.ts';
import type { Suspended, Task } from '../../../lib/domain/task/task.ts';
import { requeued } from '../../../lib/domain/task/transitions.ts';
import type { BarrierContext } from './context.ts';

export const hasQueuedMail = (epic: BarrierContext, task: Task): boolean =>
  epic.mailbox.messages(epic.nodeOf(task), 'queued').length > 0;

export function forPresentSpec(task: Task, { attempt, spec }: NonNullable<QueuedChange['author']>): Suspended {
  return spec === task.spec ? attempt : withNewSpec(attempt);
}

/** Sends those changes that are outdated back to their attempts. @returns Them. */
export function returnOutdated(epic: BarrierContext, changes: QueuedChange[]): QueuedChange[] {
  return changes.filter((change) => {
    const { author } = change;
    const task = epic.graph.get(change.task);
    const isStale = hasStaleBase(epic.state, task.id);
    if (!author || (author.spec === task.spec && !hasQueuedMail(epic, task) && !isStale)) return false;
    epic.apply(changeDequeued, task.id);
    epic.graph.update(task, requeued(forPresentSpec(task, author), isStale ? STALE_BASE : ''));
    return true;
  });
}
