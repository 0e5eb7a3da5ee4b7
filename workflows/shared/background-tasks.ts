import { CancellationScope, log, TemporalFailure } from '@temporalio/workflow';

/** Short effects that nothing waits for. A run neither closes nor continues as new while one is open. */
export class BackgroundTasks {
  private open = 0;

  get done(): boolean {
    return this.open === 0;
  }

  /** @returns Whether it succeeded. */
  async add(effect: () => Promise<unknown>): Promise<boolean> {
    this.open++;
    try {
      await CancellationScope.nonCancellable(effect);
      return true;
    } catch (error) {
      if (!(error instanceof TemporalFailure)) throw error;
      log.warn('A background task failed', { cause: error.message });
      return false;
    } finally {
      this.open--;
    }
  }
}
