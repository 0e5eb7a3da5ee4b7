import { condition, setHandler } from '@temporalio/workflow';
import { type AttemptInput, slotSignal } from '../contract.ts';
import type { ChildRun } from '../shared/child-run.ts';

/**
 * An attempt's slot, which it needs for an agent's turn and not for a gate. The epic grants one only once the attempt's
 * base has landed, so no agent repairs, and no task is blamed for, the fault of a change beneath it.
 */
export class Slot {
  isHeld = true;
  /** Whether the base may yet be turned away. */
  isEarly: boolean;
  private answer?: 'granted' | 'stale';

  constructor(
    private readonly input: AttemptInput,
    private readonly childRun: ChildRun,
  ) {
    this.isEarly = input.isEarly;
    setHandler(slotSignal, (answer) => void (this.answer = answer ?? this.answer));
  }

  release(): void {
    if (!this.input.releasesSlot) return;
    this.isHeld = false;
    this.childRun.report({ type: 'slot', slot: 'released' });
  }

  /** @returns False if the base will not land. */
  async acquire(): Promise<boolean> {
    this.answer = undefined;
    this.childRun.report({ type: 'slot', slot: 'wanted' });
    await condition(() => this.answer !== undefined);
    this.isHeld = this.answer === 'granted';
    this.isEarly = false;
    return this.isHeld;
  }
}
