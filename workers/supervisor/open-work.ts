import type { Client } from '@temporalio/client';
import { epicWorkflowId, mailboxWorkflowId } from '../../lib/domain/ids.ts';
import { type EpicRecord, hasEnded, isClosed, type NodeRecord } from '../../lib/domain/records.ts';
import { FleetError } from '../../lib/errors.ts';
import { Journal } from '../../lib/journal/journal.ts';
import type { Root } from '../../lib/root/root.ts';
import type { TemporalEndpoint } from '../../lib/root/supervisor-info.ts';
import { listRuns } from '../temporal/history.ts';

export interface OpenWork {
  workflowId: string;
  record: EpicRecord | NodeRecord;
}

/** The epics and nodes that the journal shows as open. */
export function openWorkIn(journal: Journal, root: string): OpenWork[] {
  const epics = journal.epics().filter(({ state }) => !isClosed(state));
  const nodes = journal.list('node').filter(({ state }) => !hasEnded(state));
  return [
    ...epics.map((record) => ({ record, workflowId: epicWorkflowId(root, record.id) })),
    ...nodes.map((record) => ({ record, workflowId: mailboxWorkflowId(root, record.id) })),
  ];
}

function openWork(root: Root): OpenWork[] {
  const journal = Journal.read(root.journal);
  try {
    return openWorkIn(journal, root.identity.id);
  } finally {
    journal.close();
  }
}

/** The server knows a workflow that has not reached the journal yet, and the journal one that the server has not listed. */
export async function openWorkflowIds(root: Root, client: Client): Promise<Set<string>> {
  const inJournal = openWork(root);
  const onServer = await listRuns(root, client, "WorkflowType IN ('epic', 'node')", "ExecutionStatus = 'Running'");
  return new Set([...inJournal, ...onServer].map(({ workflowId }) => workflowId));
}

/** Open work lives on the server that it was started on. Another would not know it, and would call it lost. */
export function requireSameServer(
  root: Root,
  before: TemporalEndpoint | undefined,
  external: TemporalEndpoint | undefined,
): void {
  const nameOf = (endpoint: TemporalEndpoint | undefined): string =>
    endpoint && endpoint.pid === undefined ? `${endpoint.namespace} at ${endpoint.address}` : 'the embedded server';
  if (!before || nameOf(before) === nameOf(external)) return;
  if (openWork(root).length === 0) return;
  const setting =
    before.pid === undefined
      ? `export TEMPORAL_ADDRESS=${before.address} TEMPORAL_NAMESPACE=${before.namespace}`
      : 'unset TEMPORAL_ADDRESS';
  throw new FleetError(
    `This root has open work on ${nameOf(before)}, and the environment names ${nameOf(external)}.`,
    `Finish it there: ${setting}`,
  );
}
