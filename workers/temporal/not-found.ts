import { isGrpcServiceError, WorkflowNotFoundError } from '@temporalio/client';

const NOT_FOUND = 5;

/** Whether a call failed because its workflow does not exist, or has closed. */
export const isNotFound = (error: unknown): boolean =>
  error instanceof WorkflowNotFoundError || (isGrpcServiceError(error) && Number(error.code) === NOT_FOUND);

/** For `catch`. */
export function unlessMissing(error: unknown): undefined {
  if (isNotFound(error)) return undefined;
  throw error;
}
