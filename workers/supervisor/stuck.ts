import type { Client, WorkflowExecutionDescription } from '@temporalio/client';

/** A workflow task that has been tried this often is failing, and not merely interrupted. */
const FAILURES = 3;
/** On a busy machine, replaying a long history runs out of time a few times and then gets through. */
const TIMEOUTS = 10;

/** Undefined unless the workflow makes no progress by itself. */
export async function whyStuck(client: Client, run: WorkflowExecutionDescription): Promise<string | undefined> {
  const tries = run.raw.pendingWorkflowTask?.attempt ?? 0;
  if (tries < FAILURES) return undefined;
  const execution = { workflowId: run.workflowId, runId: run.runId };
  const request = { namespace: client.options.namespace, execution, maximumPageSize: 50 };
  const { history } = await client.workflowService.getWorkflowExecutionHistoryReverse(request);
  const last = history?.events?.find(
    (event) => event.workflowTaskFailedEventAttributes ?? event.workflowTaskTimedOutEventAttributes,
  );
  const failure = last?.workflowTaskFailedEventAttributes?.failure?.message;
  return failure ?? (tries < TIMEOUTS ? undefined : 'its workflow task keeps timing out');
}
