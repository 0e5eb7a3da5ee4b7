import type { Client } from '@temporalio/client';
import { defaultPayloadConverter, type PayloadCodec } from '@temporalio/common';
import { JOURNAL_KEY, type JournalEntry } from '../../../lib/domain/state/checkpoint.ts';

/** Yields a run's journal entries from its first on, as Temporal commits them, until the run has closed. */
export type ReadEntries = (workflowId: string, runId: string) => AsyncGenerator<JournalEntry[]>;

export function entryReader(client: Client, codec: PayloadCodec): ReadEntries {
  const { namespace } = client.options;
  return async function* (workflowId, runId) {
    const request = { namespace, execution: { workflowId, runId }, waitNewEvent: true };
    let nextPageToken: Uint8Array | undefined;
    do {
      const page = await client.workflowService.getWorkflowExecutionHistory({ ...request, nextPageToken });
      const payloads = (page.history?.events ?? []).flatMap(
        (event) => event.workflowPropertiesModifiedEventAttributes?.upsertedMemo?.fields?.[JOURNAL_KEY] ?? [],
      );
      const decoded = await codec.decode(payloads, { type: 'workflow', namespace, workflowId });
      yield decoded.flatMap((payload) => defaultPayloadConverter.fromPayload<JournalEntry | null>(payload) ?? []);
      ({ nextPageToken } = page);
    } while (nextPageToken.length > 0);
  };
}
