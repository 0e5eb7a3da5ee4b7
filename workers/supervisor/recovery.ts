// Temporal notices that a supervisor has died only when its heartbeats have been missing for seconds. Its successor knows.
import type { Client } from '@temporalio/client';
import { homeQueue } from '../../lib/domain/ids.ts';
import type { Root } from '../../lib/root/root.ts';
import { listRuns } from '../temporal/history.ts';
import { unlessMissing } from '../temporal/not-found.ts';
import { openWorkflowIds } from './open-work.ts';

const STARTED = 2;
const FAILURE = { message: 'Its supervisor has ended.', applicationFailureInfo: { type: 'SupervisorEnded' } };

/**
 * Has Temporal retry at once what the supervisor before was running. Call it before this one's worker polls: only a
 * supervisor serves the root's own queue, so whatever has been started from there is then lost. Runners have other queues.
 */
export async function retryLostActivities(root: Root, client: Client): Promise<void> {
  const { namespace } = client.options;
  const seen = new Set<string>();

  async function retryIn(workflowId: string): Promise<void> {
    if (seen.has(workflowId)) return;
    seen.add(workflowId);
    const run = await client.workflow.getHandle(workflowId).describe().catch(unlessMissing);
    if (run?.status.name !== 'RUNNING') return;
    const lost = (run.raw.pendingActivities ?? []).filter(
      ({ state, activityOptions }) =>
        Number(state) === STARTED && activityOptions?.taskQueue?.name === homeQueue(root.identity.id),
    );
    await Promise.all([
      ...lost.map(({ activityId }) =>
        client.workflowService
          .respondActivityTaskFailedById({ namespace, workflowId, runId: run.runId, activityId, failure: FAILURE })
          // It has timed out since.
          .catch(unlessMissing),
      ),
      ...(run.raw.pendingChildren ?? []).map((child) => retryIn(child.workflowId ?? '')),
    ]);
  }

  // The list may lack a child that has just started, and an epic does not know the children of its earlier runs.
  const [open, listed] = await Promise.all([
    openWorkflowIds(root, client),
    listRuns(root, client, "ExecutionStatus = 'Running'"),
  ]);
  await Promise.all([...open, ...listed.map(({ workflowId }) => workflowId)].map(retryIn));
}
