import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, WorkflowFailedError, WorkflowNotFoundError } from '@temporalio/client';

export interface WatchActivities {
  /** A workflow's result, or null if it closes without one. It only reads, so running it twice is safe. */
  outlive(workflowId: string): Promise<unknown>;
}

export function watchActivities(client: Client): WatchActivities {
  return {
    async outlive(workflowId) {
      for (;;) {
        try {
          return (await client.workflow.getHandle(workflowId).result()) as unknown;
        } catch (error) {
          if (error instanceof WorkflowFailedError || error instanceof WorkflowNotFoundError) return null;
          // The server is away, which says nothing about the workflow.
          await sleep(1000);
        }
      }
    },
  };
}
