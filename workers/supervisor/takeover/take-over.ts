// Carries out a planned takeover. One call to Temporal ends the old run and starts the new one. All that comes before
// it can be done twice, and leaves the old run's checkpoints as they were, so a crash at any point is harmless.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import type { Logger } from '@temporalio/worker';
import { agentActivities } from '../../../activities/agent.ts';
import type { RemoteAttempts } from '../../../activities/remote/supervisor.ts';
import { policyOf } from '../../../lib/config/policy-of.ts';
import { type BlobId, SEARCH_ATTRIBUTES } from '../../../lib/domain/ids.ts';
import type { Policy } from '../../../lib/domain/policy.ts';
import type { Assignment } from '../../../lib/remote/assignment.ts';
import { Ledger } from '../../../lib/root/ledger.ts';
import type { WorkerContext } from '../../../lib/steps/worker-context.ts';
import { readJson } from '../../../lib/system/json-file.ts';
import type { SavedEpic } from '../../../workflows/epic/workflow.ts';
import type { SavedNode } from '../../../workflows/node/workflow.ts';
import type { Takeover } from '../../../workflows/shared/instance.ts';
import { RUN_MEMO } from '../../temporal/contract.ts';
import { unlessMissing } from '../../temporal/not-found.ts';
import { lastReports, rewound } from './interrupted.ts';
import { reloadOf, type TakeoverPlan } from './plan.ts';
import { type EpicSnapshot, isEpic, type Snapshot } from './snapshot.ts';
import { withLedgerSpend } from './spend.ts';

export interface Supervisor {
  client: Client;
  worker: WorkerContext;
  remote: RemoteAttempts;
  log: Logger;
}

/** No command is served until the takeover is done, so a remote that hangs is not waited for. */
const COLLECT_MS = 20_000;

/** @param reason Why its attempts were interrupted, for a person. */
export async function takeOver(supervisor: Supervisor, plan: TakeoverPlan, reason: string): Promise<void> {
  const { client, worker, log } = supervisor;
  const { run } = plan;
  const { workflowId } = run;
  const snapshot = await withPresentSettings(worker, plan);
  const endChildren = (): Promise<unknown> =>
    Promise.all(
      Object.keys(snapshot.children).map((id) => client.workflow.getHandle(id).terminate(reason).catch(unlessMissing)),
    );

  await endChildren();
  const saved = isEpic(snapshot)
    ? await settleEpic(supervisor, snapshot, reason)
    : settleNode(worker, snapshot.saved as SavedNode);
  const takeover: Takeover<object> = { saved, commands: snapshot.commands, cancelled: snapshot.cancelled };
  const attributes = run.typedSearchAttributes.getAll();
  await client.workflow.start(run.type, {
    workflowId,
    workflowIdConflictPolicy: 'TERMINATE_EXISTING',
    taskQueue: run.taskQueue,
    args: [takeover],
    memo: { ...RUN_MEMO },
    staticSummary: 'headline' in saved ? saved.headline : saved.id,
    typedSearchAttributes: attributes.filter(({ key }) => SEARCH_ATTRIBUTES.some((name) => name === key.name)),
  });
  // Until the old run ended, the server could still start a child for it.
  await endChildren();
  log.info('Took over', { workflowId, reason });
}

async function withPresentSettings({ root }: WorkerContext, { snapshot, settings }: TakeoverPlan): Promise<Snapshot> {
  const present = new Map<BlobId, { settings: BlobId; policy: Policy }>();
  for (const [id, each] of settings)
    present.set(id, { settings: await root.blobs.put(JSON.stringify(each)), policy: policyOf(each.config) });
  const commands = snapshot.commands.map((envelope) => {
    const reload = present.get(reloadOf(envelope)?.settings ?? '');
    return reload ? { ...envelope, command: { ...envelope.command, reload } } : envelope;
  });
  return { ...snapshot, commands, saved: { ...snapshot.saved, ...present.get(snapshot.saved.settings) } };
}

function settleNode({ root }: WorkerContext, saved: SavedNode): SavedNode {
  const { instanceId, thread } = saved;
  return thread ? { ...saved, thread: rewound(root, { instanceId, folder: 'turns' }, thread) } : saved;
}

async function settleEpic(supervisor: Supervisor, snapshot: EpicSnapshot, reason: string): Promise<SavedEpic> {
  const { worker, log } = supervisor;
  const saved = { ...snapshot.saved, reports: lastReports(worker.root, snapshot, reason) };
  // The repository or the runners' remote may be out of reach. The epic says so itself when it needs them.
  for (const effect of [fetchFromRunners, freeWorkspaces]) {
    const timeout = sleep(COLLECT_MS, undefined, { ref: false });
    await Promise.race([effect(supervisor, saved), timeout]).catch((error: unknown) => {
      log.warn('What an interrupted turn left could not be collected', { epic: saved.id, error });
    });
  }
  return withLedgerSpend(saved, new Ledger(worker.root.instance(saved.instanceId, 'spend.jsonl')));
}

/** The commits, logs and spend of attempts that were on runners. */
async function fetchFromRunners({ remote }: Supervisor, { reports = [] }: SavedEpic): Promise<void> {
  for (const report of reports.filter((each) => each.type === 'ended')) {
    const assignment = readJson<Assignment>(remote.fileOf(report.child));
    if (assignment) await remote.activities.downloadResults(assignment, report.progress?.thread.edits?.commit);
  }
}

/** A workspace is held for a turn that was cut short. Only attempts ask for theirs again. */
async function freeWorkspaces({ worker }: Supervisor, saved: SavedEpic): Promise<void> {
  const { instanceId, settings, children = [] } = saved;
  const { pool } = await worker.resources({ instanceId, settings });
  const isWanted = (folder: string): boolean =>
    folder.startsWith('tasks/') && !children.some((child) => child.cancelled && child.folder === folder);
  const turns = agentActivities(worker, 0);
  for (const step of pool.workspaces.flatMap((pooled) => pool.unfinishedTurn(pooled) ?? []))
    if (!isWanted(step.folder)) await turns.stopJob({ ...step, settings });
}
