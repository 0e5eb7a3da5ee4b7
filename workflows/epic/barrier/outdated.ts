// A change does not land while its agent has a message to hear, or has not seen the task's present spec.
import type { Suspended, Task } from '../../../lib/domain/task/task.ts';
import { withNewSpec } from '../../../lib/domain/attempt/progress.ts';
import type { Epic } from '../epic.ts';
import type { QueuedChange } from '../state.ts';

export const hasQueuedMail = (epic: Epic, task: Task): boolean =>
  epic.mailbox.messages(epic.nodeOf(task), 'queued').length > 0;

export function forPresentSpec(task: Task, { attempt, spec }: NonNullable<QueuedChange['author']>): Suspended {
  return spec === task.spec ? attempt : withNewSpec(attempt);
}

/** Sends those changes that are outdated back to their sessions. @returns Them. */
export function returnOutdated(epic: Epic, candidates: QueuedChange[]): QueuedChange[] {
  return candidates.filter((candidate) => {
    const { author } = candidate;
    const task = epic.graph.get(candidate.task);
    if (!author || (author.spec === task.spec && !hasQueuedMail(epic, task))) return false;
    epic.dequeue(task.id);
    epic.graph.update(task, { state: 'ready', suspended: forPresentSpec(task, author), reason: '' });
    return true;
  });
}
