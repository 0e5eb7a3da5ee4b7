import type { TurnOutcome } from '../../lib/agents/turn/request.ts';
import { needsUser } from './activities.ts';

/** A turn that ended through no fault of the agent's. */
export type Unavailable = Extract<TurnOutcome, { kind: 'fault' | 'limited' | 'broken' }>;

/** Crashes of an agent's program in one turn, after which a person is told. */
const MAX_CRASHES = 10;
/** An outage is waited out. At the longest wait, this many tries take a week. */
const MAX_OUTAGES = 1000;
const LONGEST_WAIT_MS = 10 * 60_000;

/** How long one turn waits for an agent that is unavailable, and when it gives up. */
export class Backoff {
  private crashes = 0;
  private outages = 0;

  constructor(
    private readonly agent: string,
    private readonly firstWaitMs: number,
  ) {}

  /** Throws a fault once there have been too many. */
  after(end: Exclude<Unavailable, { kind: 'broken' }>): { ms: number; reason: string } {
    const { agent } = this;
    if (end.kind === 'limited' && end.resetsAt > Date.now()) {
      const until = new Date(end.resetsAt).toISOString();
      return { ms: end.resetsAt - Date.now(), reason: `${agent} has reached its usage limit, until ${until}` };
    }
    const isOutage = end.kind === 'fault' && end.outage;
    const count = isOutage ? ++this.outages : ++this.crashes;
    if (count === (isOutage ? MAX_OUTAGES : MAX_CRASHES)) {
      const cause = end.kind === 'fault' ? end.reason : 'Its usage limit did not reset when it should have.';
      throw needsUser({ reason: `${agent} had ${count} faults in a row. ${cause}` });
    }
    return {
      ms: Math.min(this.firstWaitMs * 2 ** (count - 1), LONGEST_WAIT_MS),
      reason: isOutage ? `The provider of ${agent} is unavailable` : `${agent} had a temporary error`,
    };
  }

  /** When a fallback that was unavailable too is worth another try. One that crashes is not, for that may cost money. */
  untilRetryOf(end: Unavailable): number {
    if (end.kind === 'limited' && end.resetsAt > Date.now()) return end.resetsAt - Date.now();
    return end.kind === 'fault' && end.outage ? LONGEST_WAIT_MS : Infinity;
  }
}
