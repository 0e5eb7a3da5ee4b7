// The payloads in a root's workflow histories, as they are stored. `fleet gc` looks in them for blobs that are in use.
import type { BlobId } from '../../lib/domain/ids.ts';
import type { Root } from '../../lib/root/root.ts';
import type { TemporalEndpoint } from '../../lib/root/supervisor-info.ts';
import { openWorkflowIds } from '../supervisor/open-work.ts';
import { clientFor } from './connection.ts';
import { fetchHistory, listRuns } from './history.ts';

export interface RunPayloads {
  isOpen: boolean;
  texts: string[];
  /** Payloads that were too large for history. Without them it cannot be read. */
  overflow: BlobId[];
}

/** At least one for each run that the server still has, open or closed. */
export async function* readHistoryPayloads(root: Root, endpoint: TemporalEndpoint): AsyncGenerator<RunPayloads> {
  const client = clientFor(root, endpoint);
  try {
    const listed = (await listRuns(root, client)).map((run) => ({ ...run, isOpen: run.status.name === 'RUNNING' }));
    // The list may lack a run that has just started.
    const latest = [...(await openWorkflowIds(root, client))].map((workflowId) => ({
      workflowId,
      runId: undefined,
      isOpen: true,
    }));
    for (const { workflowId, runId, isOpen } of [...listed, ...latest]) {
      const texts = textsIn(await fetchHistory(client, workflowId, runId));
      const overflow = texts.flatMap((text) => /^\{"blob":"(\w{64})"\}$/.exec(text)?.[1] ?? []);
      yield { isOpen, texts, overflow };
    }
  } finally {
    await client.connection.close();
  }
}

function textsIn(value: unknown): string[] {
  if (value instanceof Uint8Array) return [Buffer.from(value).toString()];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}
