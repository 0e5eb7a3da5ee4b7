// An operator's `terminate` ends a workflow at once, with no chance to stop its agents. Its checkpoints stay.
import { epicWorkflowId } from '../../lib/domain/ids.ts';
import type { EpicRecord, NodeRecord } from '../../lib/domain/records.ts';
import { isMarkedClosed } from '../../lib/root/closed-marker.ts';
import { listRuns } from '../temporal/history.ts';
import { unlessMissing } from '../temporal/not-found.ts';
import { planTakeover } from './takeover/plan.ts';
import { isEpic } from './takeover/snapshot.ts';
import { type Supervisor, takeOver } from './takeover/take-over.ts';

export const TERMINATED = 'Its workflow was terminated.';

/** Children end first, or they would report a gate that was stopped as red. */
export async function stopWork({ client, worker }: Supervisor, record: EpicRecord | NodeRecord): Promise<void> {
  if ('goal' in record) {
    const children = `FleetEpic = '${record.id}' AND WorkflowType != 'epic' AND ExecutionStatus = 'Running'`;
    const epic = client.workflow.getHandle(epicWorkflowId(worker.root.identity.id, record.id));
    // The list may lack a child that has just started, and an epic does not know the children of its earlier runs.
    const known = (await epic.describe().catch(unlessMissing))?.raw.pendingChildren ?? [];
    for (const { workflowId, runId } of [...known, ...(await listRuns(worker.root, client, children))])
      await client.workflow
        .getHandle(workflowId ?? '', runId ?? undefined)
        .terminate('Its epic has ended.')
        .catch(unlessMissing);
  }
  await worker.steps.stop({ instanceId: record.instanceId, folder: '' });
}

/** Starts an epic again from its last state, paused. @returns False unless its workflow had been terminated. */
export async function restartEpic(supervisor: Supervisor, workflowId: string, epic: EpicRecord): Promise<boolean> {
  const { client, worker } = supervisor;
  const run = await client.workflow.getHandle(workflowId).describe().catch(unlessMissing);
  if (run?.status.name !== 'TERMINATED') return false;
  if (isMarkedClosed(worker.root, epic.instanceId)) throw new Error('it has been cleaned up.');
  await stopWork(supervisor, epic);
  const plan = await planTakeover(worker.root, client, run);
  if (!plan || !isEpic(plan.snapshot) || plan.snapshot.saved.instanceId !== epic.instanceId)
    throw new Error('its history is gone.');

  const pause = { reason: TERMINATED, by: 'fleet' as const };
  const saved = { ...plan.snapshot.saved, pause, announced: undefined };
  worker.steps.allow({ instanceId: epic.instanceId, folder: '' });
  await takeOver(supervisor, { ...plan, snapshot: { ...plan.snapshot, saved } }, "Its epic's workflow was terminated.");
  return true;
}
