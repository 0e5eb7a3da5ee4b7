// Plans a takeover without changing anything. Every check that can refuse one is here.
import { isDeepStrictEqual } from 'node:util';
import type { Client, WorkflowExecutionDescription } from '@temporalio/client';
import type { Envelope } from '../../../lib/domain/commands.ts';
import type { BlobId } from '../../../lib/domain/ids.ts';
import type { Settings } from '../../../lib/domain/policy.ts';
import type { RunMemo } from '../../../lib/domain/state/checkpoint.ts';
import { FleetError, messageOf } from '../../../lib/errors.ts';
import type { Root } from '../../../lib/root/root.ts';
import { externalEndpoint, type TemporalEndpoint } from '../../../lib/root/supervisor-info.ts';
import { BUILD_ID } from '../../../lib/system/build-id.ts';
import { poll } from '../../../lib/system/poll.ts';
import { clientFor } from '../../temporal/connection.ts';
import { runReader } from '../../temporal/history.ts';
import { unlessMissing } from '../../temporal/not-found.ts';
import { openWorkflowIds, requireSameServer } from '../open-work.ts';
import { migratedSnapshot } from './migrations.ts';
import { withDefaults } from './settings.ts';
import type { Snapshot } from './snapshot.ts';

export interface TakeoverPlan {
  run: WorkflowExecutionDescription;
  snapshot: Snapshot;
  /** Each settings blob that the snapshot names, as this build needs it. */
  settings: Map<BlobId, Settings>;
}

/** Throws what a supervisor of this build would, while another build's is still running. */
export async function checkUpgrade(root: Root, endpoint: TemporalEndpoint): Promise<void> {
  requireSameServer(root, endpoint, externalEndpoint());
  const client = clientFor(root, endpoint);
  await planUpgrade(root, client).finally(() => client.connection.close());
}

/** One for each open epic and node of another build. Throws, naming every one that cannot be taken over. */
export async function planUpgrade(root: Root, client: Client): Promise<TakeoverPlan[]> {
  const plans: TakeoverPlan[] = [];
  const problems: string[] = [];
  for (const id of await openWorkflowIds(root, client)) {
    const run = await client.workflow.getHandle(id).describe().catch(unlessMissing);
    if (run?.status.name !== 'RUNNING' || memoOf(run).build === BUILD_ID) continue;
    try {
      const plan = await planTakeover(root, client, run);
      if (plan) plans.push(plan);
    } catch (error) {
      problems.push(`${id.replace(/^node:|@\w+$/g, '')}: ${messageOf(error)}`);
    }
  }
  if (problems.length === 0) return plans;
  throw new FleetError(
    [`This Fleet cannot take over all open work, so it has changed nothing.`, ...problems].join('\n'),
    'Go on with the Fleet that last ran it. Upgrade once that work is merged or cancelled there.',
  );
}

/** Undefined for a run that this root did not start, which fails by itself. */
export async function planTakeover(
  root: Root,
  client: Client,
  run: WorkflowExecutionDescription,
): Promise<TakeoverPlan | undefined> {
  await awaitWorkflowTask(client, run);
  const read = runReader(root, client);
  const history = await read(run.workflowId, run.runId);
  if (!history?.input) return undefined;
  const snapshot = await migratedSnapshot(history, memoOf(run).version ?? 0, read);
  const { saved, commands } = snapshot;
  const blobs = [saved.settings, ...commands.flatMap((envelope) => reloadOf(envelope)?.settings ?? [])];
  return { run, snapshot, settings: new Map(blobs.map((id) => [id, withDefaults(root.blobs.json<Settings>(id))])) };
}

/**
 * While a worker has a workflow task, Temporal keeps new Signals out of the history. If that worker has died, they appear
 * only when the task times out.
 */
async function awaitWorkflowTask(client: Client, run: WorkflowExecutionDescription): Promise<void> {
  const startOf = ({ raw }: WorkflowExecutionDescription): unknown => raw.pendingWorkflowTask?.startedTime;
  if (!startOf(run)) return;
  const handle = client.workflow.getHandle(run.workflowId, run.runId);
  await poll(async () => !isDeepStrictEqual(startOf(await handle.describe()), startOf(run)));
}

export const reloadOf = ({ command }: Envelope): { settings: BlobId } | undefined =>
  command.type === 'resume' ? command.reload : undefined;

const memoOf = ({ memo }: WorkflowExecutionDescription): Partial<RunMemo> => memo ?? {};
