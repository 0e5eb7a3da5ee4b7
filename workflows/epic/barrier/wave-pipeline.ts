// Waves pass the barrier one at a time. But while a slow suite runs on one, the next is already tried on the head that
// it would make. If the head turns out otherwise, that trial is thrown away.
import { CancellationScope, condition } from '@temporalio/workflow';
import { topOf, type SpeculativeWave, stackAndGate } from './merge-queue.ts';
import type { Epic } from '../epic.ts';
import { admissible } from '../exclusive.ts';
import type { QueuedChange } from '../state.ts';

export interface Wave {
  candidates: QueuedChange[];
  trial: Promise<SpeculativeWave>;
  /** Another wave was in the line with it, so their suites may have run at once. */
  overlapped: boolean;
}

/** The most waves whose suites run at once. */
const MAX_WAVES = 3;
/** Behind a quicker suite it is cheaper to wait, and then to gate one larger wave. */
const SLOW_SUITE_MS = 500;

export class WavePipeline {
  /** The first is passing the barrier. */
  readonly waves: Wave[] = [];
  private readonly trials: Promise<void>[] = [];
  private open = true;

  constructor(private readonly epic: Epic) {
    this.admit();
    void this.keepAdmitting();
  }

  /** Lets the first wave go. If it did not end as it was tried, no more are tried behind it. */
  async shift(): Promise<void> {
    const { epic } = this;
    const [{ candidates, trial }] = this.waves as [Wave];
    if (topOf(await trial).commit !== epic.state.head.commit) this.open = false;
    epic.atBarrier = epic.atBarrier.filter((candidate) => !candidates.includes(candidate));
    this.waves.shift();
    if (this.waves.length === 0) this.open = false;
  }

  /** Admits no more waves, and returns once no trial runs. */
  async drain(): Promise<void> {
    this.open = false;
    await Promise.all(this.trials);
  }

  /** Waves that are left go back to the queue. */
  close(): Promise<void> {
    this.epic.atBarrier = [];
    return this.drain();
  }

  private async keepAdmitting(): Promise<void> {
    for (;;) {
      await CancellationScope.nonCancellable(() => condition(() => !this.open || this.hasRoom));
      if (!this.open) return;
      if (this.hasRoom) this.admit();
    }
  }

  /** The line runs dry for whatever else needs the barrier, and for continuing as new. */
  private get hasRoom(): boolean {
    const { drawn, suiteMs, maxWaves, requests, suspectsEnvironment, pause, ending } = this.epic.state;
    if (drawn || suiteMs < SLOW_SUITE_MS || this.waves.length >= MAX_WAVES || this.waiting.length === 0) return false;
    return !(requests.length > 0 || suspectsEnvironment || pause || ending || maxWaves || this.epic.isLong);
  }

  private get waiting(): QueuedChange[] {
    return admissible(this.epic).filter((candidate) => !this.epic.atBarrier.includes(candidate));
  }

  private admit(): void {
    const { epic } = this;
    const { drawn, policy, head } = epic.state;
    const candidates = this.waiting.slice(0, drawn ? undefined : policy.waves.size).sort((a, b) => a.order - b.order);
    const ahead = this.waves.at(-1)?.trial.then(topOf) ?? Promise.resolve(head);
    const trial = ahead.then((onto) => stackAndGate(epic, onto, candidates));
    const shut = (): void => void (this.open = false);
    this.trials.push(trial.then(({ red }) => red).then((red) => red && shut(), shut));
    this.waves.push({ candidates, trial, overlapped: false });
    if (this.waves.length > 1) for (const wave of this.waves) wave.overlapped = true;
    epic.atBarrier.push(...candidates);
  }
}
