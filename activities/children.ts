import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, WorkflowFailedError, WorkflowNotFoundError } from '@temporalio/client';

/** A workflow's result, or null if it closes without one. It only reads, so running it twice is safe. */
export async function awaitChildResult(client: Client, workflowId: string): Promise<unknown> {
  for (;;) {
    try {
      return (await client.workflow.getHandle(workflowId).result()) as unknown;
    } catch (error) {
      if (error instanceof WorkflowFailedError || error instanceof WorkflowNotFoundError) return null;
      // The server is down, which says nothing about the workflow.
      await sleep(1000);
    }
  }
}
