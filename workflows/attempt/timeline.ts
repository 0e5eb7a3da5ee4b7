import type { Span } from '../../lib/domain/events.ts';
import type { Stage } from '../../lib/domain/policy.ts';

/** Where an attempt's time went. */
export class Timeline {
  readonly spans: Span[] = [];
  private current?: Omit<Span, 'to'>;

  async during<T>(stage: Stage, step: Promise<T>): Promise<T> {
    this.enter(stage);
    return step.finally(() => this.enter(undefined));
  }

  enter(stage: Stage | undefined): void {
    if (this.current) this.spans.push({ ...this.current, to: Date.now() });
    this.current = stage && { stage, from: Date.now() };
  }
}
