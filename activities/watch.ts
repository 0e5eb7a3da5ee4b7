import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, WorkflowFailedError, WorkflowNotFoundError } from '@temporalio/client';

export interface WatchActivities {
  /** Returns once a workflow has closed, in whatever way. It only reads, so running it twice is safe. */
  outlive(workflowId: string): Promise<void>;
}

export function watchActivities(client: Client): WatchActivities {
  return {
    async outlive(workflowId) {
      for (;;) {
        try {
          return void (await client.workflow.getHandle(workflowId).result());
        } catch (error) {
          if (error instanceof WorkflowFailedError || error instanceof WorkflowNotFoundError) return;
          // The server is away, which says nothing about the workflow.
          await sleep(1000);
        }
      }
    },
  };
}
