// What a run of version 0 had sent to the journal. Its last batch shows a whole state, which the run may be ahead of.
import type { Envelope } from '../../../../lib/domain/commands.ts';
import type { Recorded } from '../../../../lib/domain/events.ts';
import type { Batch, RecordKind, Records } from '../../../../lib/domain/records.ts';
import type { InboxState } from '../../../../workflows/shared/command-inbox.ts';
import type { JournalState } from '../../../../workflows/shared/journal.ts';
import type { MailState } from '../../../../workflows/shared/mailbox.ts';
import type { RecordedActivity, Run } from '../../../temporal/history.ts';
import type { Snapshot } from '../snapshot.ts';

const REMEMBERED_ASKS = 200;

const batchOf = ({ args }: RecordedActivity): Batch => args[0] as Batch;

export class JournalHistory {
  /** The batches that this run made, with the events that sent them. */
  readonly batches: (Batch & { event: number })[];
  readonly events: Recorded[];
  /** The event up to which the batches show what the run did. */
  readonly cut: number;
  /** Only a run that continued as new was given an inbox, mail and a journal. */
  private readonly input: Snapshot['saved'];

  constructor(private readonly run: Run) {
    this.input = run.input as Snapshot['saved'];
    this.batches = this.calls('mirror')
      .map((activity) => ({ ...batchOf(activity), event: activity.event }))
      .filter(({ number }) => number > (this.input.journal?.batches ?? 0));
    this.events = this.batches.flatMap(({ events }) => events);
    this.cut = this.batches.at(-1)?.event ?? 0;
  }

  calls(name: string): RecordedActivity[] {
    return this.run.activities.filter((activity) => activity.name === name);
  }

  /** Every version of every record of a kind, oldest first. */
  rows<K extends RecordKind>(kind: K, after = 0): Records[K][] {
    const rows = this.batches.filter(({ event }) => event > after).flatMap(({ rows }) => rows);
    return rows.filter((row) => row.kind === kind).map(({ data }) => data as Records[K]);
  }

  /** Every command that is meant for the run, with the event that brought it. */
  commands(): (Envelope & { event: number })[] {
    const carried = (this.input.inbox?.waiting ?? []).map((envelope) => ({ ...envelope, event: 1 }));
    const signalled = this.run.signals.flatMap(({ name, value, event }) =>
      name === 'command' && value ? { ...(value as Envelope), event } : [],
    );
    const known = new Set(this.input.inbox?.known.map(({ id }) => id));
    const fresh = signalled.filter(
      ({ id, instanceId }) => instanceId === this.input.instanceId && !known.has(id) && known.add(id),
    );
    return [...carried, ...fresh];
  }

  /** @param again The commands to deliver again. All others count as answered. */
  inbox(again: Envelope[]): InboxState {
    const ids = new Set([...(this.input.inbox?.known ?? []), ...this.commands()].map(({ id }) => id));
    for (const { id } of again) ids.delete(id);
    return { waiting: [], known: [...ids].map((id) => ({ id, verdict: { batch: 0 } })) };
  }

  /** All messages, also those that the run had already dropped. */
  mail(): MailState {
    const { messages = [], asks = [] } = this.input.mail ?? {};
    const all = latest([...asks, ...this.rows('ask')], ({ token }) => token);
    const settled = all.filter(({ state }) => state !== 'open').map((ask) => ({ ...ask, question: '', default: null }));
    return {
      messages: latest([...messages, ...this.rows('message')], ({ id }) => id),
      asks: [...all.filter(({ state }) => state === 'open'), ...settled.slice(-REMEMBERED_ASKS)],
    };
  }

  journal(): JournalState {
    const { batches = 0, events = 0, unconfirmed = [] } = this.input.journal ?? {};
    const sent = this.calls('mirror');
    const confirmed = sent.findLast(({ completed }) => completed);
    // A notice is a step that is named by its event's number, which must therefore not be given to another event.
    const notified = this.calls('notify').map(({ args }) => Number((args[0] as { name: string }).name));
    return {
      batches: this.batches.at(-1)?.number ?? batches,
      events: Math.max(this.events.at(-1)?.seq ?? events, ...notified),
      unconfirmed: latest([...unconfirmed, ...sent.map(batchOf)], ({ number }) => number).filter(
        ({ number }) => !confirmed || number > batchOf(confirmed).number,
      ),
    };
  }
}

/** The last version of each, in the order in which they first appeared. */
export function latest<T>(versions: T[], keyOf: (version: T) => string | number): T[] {
  return [...new Map(versions.map((version) => [keyOf(version), version])).values()];
}

export const envelopeOf = ({ id, instanceId, command }: Envelope): Envelope => ({ id, instanceId, command });

/** Every object within a value. */
export function* objectsIn(value: unknown): Generator<Record<string, unknown>> {
  if (typeof value !== 'object' || value === null) return;
  yield value as Record<string, unknown>;
  for (const inner of Object.values(value)) yield* objectsIn(inner);
}
