// Waves pass the barrier one at a time. But while a slow suite runs on one, the next is already tried on the head that
// it would make. If the head turns out otherwise, that result is thrown away.
import { CancellationScope, condition } from '@temporalio/workflow';
import { pipelineDepth, waveSize } from '../../../lib/domain/epic/speculation.ts';
import type { QueuedChange } from '../../../lib/domain/epic/state.ts';
import { barrierReleased, barrierTook, redWaveChanged } from '../../../lib/domain/epic/transitions.ts';
import type { BarrierContext } from './context.ts';
import { admissible } from './exclusive.ts';
import { type SpeculativeWave, stackAndGate } from './merge-queue.ts';
import { tasksIn, topOf } from './stack.ts';

export interface Wave {
  changes: QueuedChange[];
  stacked: Promise<SpeculativeWave>;
  /** Another wave was in the pipeline with it, so their suites may have run at once. */
  overlapped: boolean;
}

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
  async close(): Promise<void> {
    this.epic.apply(barrierReleased);
    await this.drain();
    this.epic.apply(redWaveChanged, false);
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
    const { drawn, maxWaves, requests, suspectsEnvironment, pause, ending } = this.epic.state;
    if (drawn || this.waves.length >= pipelineDepth(this.epic.state) || this.waiting.length === 0) return false;
    return !(requests.length > 0 || suspectsEnvironment || pause || ending || maxWaves || this.epic.isLong);
  }

  private get waiting(): QueuedChange[] {
    return admissible(this.epic).filter((change) => !this.epic.state.atBarrier.includes(change));
  }

  private admit(): void {
    const { epic } = this;
    const { drawn, head } = epic.state;
    // Rolling waves keep the order of the queue, in which the lookahead has stacked them.
    const changes = drawn
      ? this.waiting.sort((a, b) => a.order - b.order)
      : this.waiting.slice(0, waveSize(epic.state));
    const stacked = Promise.all(this.waves.map((wave) => wave.stacked)).then((before) => {
      const last = before.at(-1);
      return stackAndGate(epic, last ? topOf(last) : head, changes, {
        ahead: tasksIn(before.flatMap(({ stack }) => stack)),
      });
    });
    const shut = (): void => {
      this.open = false;
      epic.apply(redWaveChanged, true);
    };
    this.gates.push(stacked.then(({ red }) => red).then((red) => red && shut(), shut));
    this.waves.push({ changes, stacked, overlapped: false });
    if (this.waves.length > 1) for (const wave of this.waves) wave.overlapped = true;
    epic.apply(barrierTook, changes);
  }
}
