import { condition, sleep } from '@temporalio/workflow';
import type { FleetEvent, Recorded } from '../../lib/domain/events.ts';
import type { Batch, Row } from '../../lib/domain/records.ts';
import { copyJson } from '../../lib/domain/state/json-patch.ts';
import { supervisorActivities, faultOf, MIRROR_RETRY } from './activities.ts';

export interface MirrorState {
  batches: number;
  events: number;
  /** Batches that the journal may not have yet. They outlive a run. */
  unconfirmed: Batch[];
}

export const newMirror = (): MirrorState => ({ batches: 0, events: 0, unconfirmed: [] });

/** Copies what a workflow decides into the journal, one batch at a time. No decision waits for it. */
export class Mirror {
  private events: Recorded[] = [];
  private readonly rows = new Map<string, Row>();
  private dirty = false;
  private saved?: MirrorState;

  constructor(
    private readonly instanceId: string,
    private readonly state: MirrorState,
  ) {}

  /** The batch from which on the journal shows everything up to now. */
  get batch(): number {
    return this.state.batches + (this.dirty ? 1 : 0);
  }

  get caughtUp(): boolean {
    return !this.dirty && this.state.unconfirmed.length === 0;
  }

  record(event: FleetEvent): Recorded {
    const recorded = { seq: ++this.state.events, at: new Date().toISOString(), ...event };
    this.events.push(recorded);
    this.touch();
    return recorded;
  }

  /** The row is read when its batch is sealed, so one that changes ten times meanwhile is written once. */
  put(row: Row): void {
    this.rows.set(`${row.kind} ${row.id}`, row);
    this.touch();
  }

  touch(): void {
    this.dirty = true;
    this.saved = undefined;
  }

  /** The state as if it were sealed now. That the journal has confirmed a batch is not worth a checkpoint of its own. */
  checkpoint(): MirrorState {
    const { events, unconfirmed } = this.state;
    const open = this.dirty ? [this.openBatch()] : [];
    return (this.saved ??= { batches: this.batch, events, unconfirmed: [...unconfirmed, ...open] });
  }

  /** @param isSteady Whether the workflow is between changes, so that a batch shows no half of one. */
  async run(isSteady: () => boolean): Promise<never> {
    const { unconfirmed } = this.state;
    for (;;) {
      await condition(() => unconfirmed.length > 0 || (this.dirty && isSteady()));
      if (unconfirmed.length === 0) this.seal();
      try {
        await supervisorActivities('Journal').mirror(unconfirmed[0] as Batch);
        unconfirmed.shift();
      } catch (error) {
        await sleep(MIRROR_RETRY, { summary: `The journal refused a batch: ${faultOf(error).reason}` });
      }
    }
  }

  /** Moves what is pending into the state, where continuing as new finds it. */
  seal(): void {
    if (!this.dirty) return;
    this.state.unconfirmed.push(copyJson(this.openBatch()));
    this.state.batches++;
    this.events = [];
    this.rows.clear();
    this.dirty = false;
  }

  private openBatch(): Batch {
    return { instanceId: this.instanceId, number: this.batch, events: this.events, rows: [...this.rows.values()] };
  }
}
