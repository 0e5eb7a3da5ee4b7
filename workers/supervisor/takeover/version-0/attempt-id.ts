import { childWorkflowId } from '../../../../lib/domain/ids.ts';

/** One dispatch of an attempt. Dispatches count from 1. */
export interface AttemptId {
  task: string;
  attempt: number;
  dispatch: number;
}

export function attemptId(root: string, epic: string, { task, attempt, dispatch }: AttemptId): string {
  return childWorkflowId(root, epic, `${task}/${attempt}${dispatch > 1 ? `.${dispatch}` : ''}`);
}

/** Undefined for a review or a replan. */
export function parseAttemptId(id: string): AttemptId | undefined {
  const [, task, attempt, dispatch = 1] = /^[^/]+\/([^/]+)\/(\d+)(?:\.(\d+))?@\w+$/.exec(id) ?? [];
  return task === undefined ? undefined : { task, attempt: Number(attempt), dispatch: Number(dispatch) };
}
