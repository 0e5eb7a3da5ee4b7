/** One dispatch of an attempt, or undefined for a review or a replan. Dispatches count from 1. */
export function parseAttemptId(id: string): { task: string; attempt: number; dispatch: number } | undefined {
  const [, task, attempt, dispatch = 1] = /^[^/]+\/([^/]+)\/(\d+)(?:\.(\d+))?@\w+$/.exec(id) ?? [];
  return task === undefined ? undefined : { task, attempt: Number(attempt), dispatch: Number(dispatch) };
}
