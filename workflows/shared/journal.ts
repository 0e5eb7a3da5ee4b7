import { proxySinks, type Sinks, workflowInfo } from '@temporalio/workflow';
import type { FleetEvent, Recorded } from '../../lib/domain/events.ts';
import type { Batch, Row } from '../../lib/domain/records.ts';
import type { JournalEntry } from '../../lib/domain/state/checkpoint.ts';

export interface JournalSinks extends Sinks {
  /** Asks the supervisor to copy this run's batches from its history. A sink adds nothing to that history. */
  journal: { follow(): void };
}

export interface JournalState {
  batches: number;
  events: number;
  /** The run that wrote the last batch. */
  run?: string;
  /** Batches that are in no history yet. */
  unconfirmed: Batch[];
}

export const newJournal = (): JournalState => ({ batches: 0, events: 0, unconfirmed: [] });

/** Collects what a workflow has for the journal, in one numbered batch for each workflow task. */
export class JournalWriter {
  private events: Recorded[] = [];
  private readonly rows = new Map<string, Row>();
  private readonly previousRun?: string;

  constructor(
    private readonly instanceId: string,
    private readonly state: JournalState,
  ) {
    this.previousRun = state.run;
    state.run = workflowInfo().runId;
    proxySinks<JournalSinks>().journal.follow();
  }

  /** The batch from which on the journal shows everything up to now. */
  get batch(): number {
    return this.state.batches + (this.events.length + this.rows.size > 0 ? 1 : 0);
  }

  record(event: FleetEvent): Recorded {
    const recorded = { seq: ++this.state.events, at: new Date().toISOString(), ...event };
    this.events.push(recorded);
    return recorded;
  }

  /** The row is read when its batch is sealed, so one that changes ten times meanwhile is written once. */
  put(row: Row): void {
    this.rows.set(`${row.kind} ${row.id}`, row);
  }

  /** Moves what is pending into the state, where continuing as new finds it. */
  seal(): void {
    const { instanceId, state, events, batch: number } = this;
    if (number === state.batches) return;
    state.unconfirmed.push({ instanceId, number, events, rows: [...this.rows.values()] });
    state.batches = number;
    this.events = [];
    this.rows.clear();
  }

  /** For the checkpoint that ends a workflow task. */
  takeEntry(): JournalEntry {
    this.seal();
    return { batches: this.state.unconfirmed.splice(0), previousRun: this.previousRun };
  }
}
