// Waves pass the barrier one at a time. But while a slow suite runs on one, the next is already tried on the head that
// it would make. If the head turns out otherwise, that result is thrown away.
import { CancellationScope, condition } from '@temporalio/workflow';
import type { QueuedChange } from '../../../lib/domain/epic/state.ts';
import { barrierReleased, barrierTook } from '../../../lib/domain/epic/transitions.ts';
import type { BarrierContext } from './context.ts';
import { admissible } from './exclusive.ts';
import { type SpeculativeWave, stackAndGate, topOf } from './merge-queue.ts';

export interface Wave {
  changes: QueuedChange[];
  stacked: Promise<SpeculativeWave>;
  /** Another wave was in the pipeline with it, so their suites may have run at once. */
  overlapped: boolean;
}

/** The most waves whose suites run at once. */
const MAX_WAVES = 3;
/** Behind a quicker suite it is cheaper to wait, and then to gate one larger wave. */
const SLOW_SUITE_MS = 500;

export class WavePipeline {
  /** The first is passing the barrier. */
  readonly waves: Wave[] = [];
  private readonly gates: Promise<void>[] = [];
  private open = true;

  constructor(private readonly epic: BarrierContext) {
    this.admit();
    void this.keepAdmitting();
  }

  /** Lets the first wave go. If it did not end as it was tried, no more are tried behind it. */
  async shift(): Promise<void> {
    const { epic } = this;
    const [{ changes, stacked }] = this.waves as [Wave];
    if (topOf(await stacked).commit !== epic.state.head.commit) this.open = false;
    epic.apply(barrierReleased, changes);
    this.waves.shift();
    if (this.waves.length === 0) this.open = false;
  }

  /** Admits no more waves, and returns once no gate runs. */
  async drain(): Promise<void> {
    this.open = false;
    await Promise.all(this.gates);
  }

  /** Waves that are left go back to the queue. */
  close(): Promise<void> {
    this.epic.apply(barrierReleased);
    return this.drain();
  }

  private async keepAdmitting(): Promise<void> {
    for (;;) {
      await CancellationScope.nonCancellable(() => condition(() => !this.open || this.hasRoom));
      if (!this.open) return;
      if (this.hasRoom) this.admit();
    }
  }

  /** The pipeline drains for whatever else needs the barrier, and for continuing as new. */
  private get hasRoom(): boolean {
    const { drawn, suiteMs, maxWaves, requests, suspectsEnvironment, pause, ending } = this.epic.state;
    if (drawn || suiteMs < SLOW_SUITE_MS || this.waves.length >= MAX_WAVES || this.waiting.length === 0) return false;
    return !(requests.length > 0 || suspectsEnvironment || pause || ending || maxWaves || this.epic.isLong);
  }

  private get waiting(): QueuedChange[] {
    return admissible(this.epic).filter((change) => !this.epic.state.atBarrier.includes(change));
  }

  private admit(): void {
    const { epic } = this;
    const { drawn, policy, head } = epic.state;
    const changes = this.waiting.slice(0, drawn ? undefined : policy.waves.size).sort((a, b) => a.order - b.order);
    const ahead = this.waves.at(-1)?.stacked.then(topOf) ?? Promise.resolve(head);
    const stacked = ahead.then((onto) => stackAndGate(epic, onto, changes));
    const shut = (): void => void (this.open = false);
    this.gates.push(stacked.then(({ red }) => red).then((red) => red && shut(), shut));
    this.waves.push({ changes, stacked, overlapped: false });
    if (this.waves.length > 1) for (const wave of this.waves) wave.overlapped = true;
    epic.apply(barrierTook, changes);
  }
}
