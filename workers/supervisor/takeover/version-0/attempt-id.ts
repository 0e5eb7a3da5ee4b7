import { childWorkflowId } from '../../../../lib/domain/ids.ts';

/** One dispatch of an attempt. Legs count from 1. */
export interface AttemptId {
  task: string;
  attempt: number;
  leg: number;
}

export function attemptId(root: string, epic: string, { task, attempt, leg }: AttemptId): string {
  return childWorkflowId(root, epic, `${task}/${attempt}${leg > 1 ? `.${leg}` : ''}`);
}

/** Undefined for a review or a replan. */
export function parseAttemptId(id: string): AttemptId | undefined {
  const [, task, attempt, leg = 1] = /^[^/]+\/([^/]+)\/(\d+)(?:\.(\d+))?@\w+$/.exec(id) ?? [];
  return task === undefined ? undefined : { task, attempt: Number(attempt), leg: Number(leg) };
}
