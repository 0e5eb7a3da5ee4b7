import { isGrpcServiceError, WorkflowNotFoundError } from '@temporalio/client';

const NOT_FOUND = 5;

/** For `catch`: a workflow that does not exist, or is past being told anything, gives undefined. */
export function unlessMissing(error: unknown): undefined {
  if (error instanceof WorkflowNotFoundError || (isGrpcServiceError(error) && Number(error.code) === NOT_FOUND))
    return undefined;
  throw error;
}
