// Finds a root's runs and reads their histories. Events are numbered in order, and a Signal comes before all that it caused.
import type { Client, WorkflowExecutionInfo, WorkflowHandle } from '@temporalio/client';
import { defaultPayloadConverter, type Payload } from '@temporalio/common';
import type { Batch } from '../../lib/domain/records.ts';
import { type Checkpoint, CHECKPOINT_KEY, JOURNAL_KEY, type JournalEntry } from '../../lib/domain/state/checkpoint.ts';
import { withPresentKeys } from '../../lib/domain/state/released-keys.ts';
import type { Root } from '../../lib/root/root.ts';
import { RootCodec } from './codec.ts';
import { unlessMissing } from './not-found.ts';

export interface RecordedActivity {
  event: number;
  name: string;
  args: unknown[];
  completed: boolean;
  result?: unknown;
}

export interface Run {
  /** Null if this root did not sign it. */
  input: unknown;
  checkpoints: (Checkpoint & { event: number })[];
  /** What it wrote for the journal. */
  batches: Batch[];
  signals: { event: number; name: string; value: unknown }[];
  activities: RecordedActivity[];
  children: { event: number; id: string; result?: unknown }[];
  cancelRequested: boolean;
  result?: unknown;
}

/** Reads the latest run of a workflow, if there is one. */
export type ReadRun = (workflowId: string, runId?: string) => Promise<Run | undefined>;

type History = Awaited<ReturnType<WorkflowHandle['fetchHistory']>>;
type RunId = Record<'workflowId' | 'runId', string>;
type Decode = (payloads: Payload[], workflowId: string) => Promise<Payload[]>;

/** @param conditions In the language of Temporal's list filters. */
export async function listRuns(root: Root, client: Client, ...conditions: string[]): Promise<WorkflowExecutionInfo[]> {
  const query = [`FleetRoot = '${root.identity.id}'`, ...conditions].join(' AND ');
  const runs = [];
  for await (const run of client.workflow.list({ query })) runs.push(run);
  return runs;
}

export const fetchHistory = (client: Client, workflowId: string, runId?: string): Promise<History | undefined> =>
  client.workflow.getHandle(workflowId, runId).fetchHistory().catch(unlessMissing);

function decoderFor(root: Root, { options: { namespace } }: Client): Decode {
  return (payloads, workflowId) => new RootCodec(root).decode(payloads, { type: 'workflow', namespace, workflowId });
}

export function runReader(root: Root, client: Client): ReadRun {
  return async (workflowId, runId) => {
    const history = await fetchHistory(client, workflowId, runId);
    return history && parseRun(history, workflowId, decoderFor(root, client));
  };
}

/** Yields a run's journal entries from its first on, as Temporal commits them, until the run has closed. */
export async function* readEntries(root: Root, client: Client, execution: RunId): AsyncGenerator<JournalEntry[]> {
  const request = { namespace: client.options.namespace, execution, waitNewEvent: true };
  let nextPageToken: Uint8Array | undefined;
  do {
    const page = await client.workflowService.getWorkflowExecutionHistory({ ...request, nextPageToken });
    const payloads = (page.history?.events ?? []).flatMap(
      (event) => event.workflowPropertiesModifiedEventAttributes?.upsertedMemo?.fields?.[JOURNAL_KEY] ?? [],
    );
    const decoded = await decoderFor(root, client)(payloads, execution.workflowId);
    yield decoded.flatMap((payload) => defaultPayloadConverter.fromPayload<JournalEntry | null>(payload) ?? []);
    ({ nextPageToken } = page);
  } while (nextPageToken.length > 0);
}

export async function parseRun({ events }: History, workflowId: string, decode: Decode): Promise<Run> {
  type Payloads = { payloads?: Payload[] | null } | null | undefined;
  const values = async (given: Payloads, owner = workflowId): Promise<unknown[]> =>
    (await decode(given?.payloads ?? [], owner)).map((payload) =>
      withPresentKeys(defaultPayloadConverter.fromPayload(payload)),
    );
  const value = async (given: Payloads, owner?: string): Promise<unknown> => (await values(given, owner))[0];

  const [first] = events ?? [];
  const run: Run = {
    input: await value(first?.workflowExecutionStartedEventAttributes?.input),
    ...{ checkpoints: [], batches: [], signals: [], activities: [], children: [], cancelRequested: false },
  };
  for (const each of events ?? []) {
    const event = Number(each.eventId);
    const memo = each.workflowPropertiesModifiedEventAttributes?.upsertedMemo?.fields ?? {};
    const payloads = [memo[CHECKPOINT_KEY] ?? [], memo[JOURNAL_KEY] ?? []].flat();
    const [checkpoint, entry] = (await values({ payloads })) as [Checkpoint?, JournalEntry?];
    if (checkpoint) run.checkpoints.push({ ...checkpoint, event });
    run.batches.push(...(entry?.batches ?? []));

    const signal = each.workflowExecutionSignaledEventAttributes;
    if (signal) run.signals.push({ event, name: signal.signalName ?? '', value: await value(signal.input) });

    const scheduled = each.activityTaskScheduledEventAttributes;
    if (scheduled) {
      const name = scheduled.activityType?.name ?? '';
      run.activities.push({ event, name, args: await values(scheduled.input), completed: false });
    }
    const completed = each.activityTaskCompletedEventAttributes;
    const activity = completed && run.activities.findLast(({ event }) => event === Number(completed.scheduledEventId));
    if (activity) Object.assign(activity, { completed: true, result: await value(completed.result) });

    const id = each.startChildWorkflowExecutionInitiatedEventAttributes?.workflowId;
    if (id) run.children.push({ event, id });
    const returned = each.childWorkflowExecutionCompletedEventAttributes;
    const child = returned && run.children.findLast(({ event }) => event === Number(returned.initiatedEventId));
    if (child) child.result = await value(returned.result, child.id);

    if (each.workflowExecutionCancelRequestedEventAttributes) run.cancelRequested = true;
    const ended = each.workflowExecutionCompletedEventAttributes;
    if (ended) run.result = await value(ended.result);
  }
  return run;
}

/** The arguments of the Signals of some names that came after an event, except those that this root did not sign. */
export function signalsAfter<T>({ signals }: Run, names: string[], after: number): T[] {
  return signals.flatMap(
    (signal) => (names.includes(signal.name) && signal.event > after && (signal.value as T)) || [],
  );
}
