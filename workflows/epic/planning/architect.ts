import type { Parsed } from '../../../lib/domain/epic/reviews.ts';
import type { Job } from '../../../lib/domain/job.ts';
import { needsUser } from '../../shared/activities.ts';
import type { Conversation, MessageQueue } from '../../shared/conversation.ts';
import type { PlanningContext } from './context.ts';

const architectOf = ({ state: { policy } }: PlanningContext): string => policy.architect ?? policy.worker;

export function architectFor(epic: PlanningContext, job: Job, messageQueue?: MessageQueue): Conversation {
  return epic.conversation('architect', architectOf(epic), job, { messageQueue });
}

export function valueOf<T>(epic: PlanningContext, step: string, answer: Parsed<T>): T {
  if (answer.ok) return answer.value;
  throw needsUser({ reason: `The architect, ${architectOf(epic)}, could not ${step} the goal. ${answer.error}` });
}
