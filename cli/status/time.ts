// Where an epic's time went, from its events.
import type { Recorded } from '../../lib/core/events.ts';
import { type EpicRecord, isAtRest, isClosed } from '../../lib/core/records.ts';

/** Milliseconds. */
export interface TimeSpent {
  /** On the clock: from the start until now, or until it closed. */
  total: number;
  /** On the clock: framing, planning and checking the base, until the first task started. */
  planning: number;
  /** On the clock: some finished change was waiting for the barrier, or passing it. */
  barrier: number;
  /** On the clock: at rest, waiting for a person. */
  people: number;
  /** Summed over slots, for attempts that have ended. */
  agents: number;
  gates: number;
  /** Summed over slots, while tasks were being built. */
  idleSlots: number;
}

export function timeSpent({ startedAt, policy }: EpicRecord, events: Recorded[], now: number): TimeSpent {
  const time: TimeSpent = { total: 0, planning: 0, barrier: 0, people: 0, agents: 0, gates: 0, idleSlots: 0 };
  const [running, atBarrier] = [new Set<string>(), new Set<string>()];
  let clock = Date.parse(startedAt);
  let resting = false;
  let building = false;

  function advanceTo(at: number): void {
    const ms = Math.max(0, at - clock);
    clock += ms;
    time.total += ms;
    if (atBarrier.size > 0) time.barrier += ms;
    if (resting) time.people += ms;
    else if (building) time.idleSlots += ms * Math.max(0, policy.waves.concurrency - running.size);
    else time.planning += ms;
  }

  for (const event of events) {
    advanceTo(Date.parse(event.at));
    if (event.type === 'epic_state') {
      if (isClosed(event.state)) return time;
      resting = isAtRest(event.state);
    } else if (event.type === 'task_dispatched') {
      building = true;
      running.add(event.task);
    } else if ('spans' in event) {
      running.delete(event.task);
      if (event.type === 'attempt_passed') atBarrier.add(event.task);
      for (const { stage, from, to } of event.spans) time[stage === 'agent' ? 'agents' : 'gates'] += to - from;
    } else if (event.type === 'task_landed' || event.type === 'reconcile_demotion') atBarrier.delete(event.task);
    else if (event.type === 'task_changed' && ['done', 'dropped'].includes(event.change)) atBarrier.delete(event.task);
  }
  advanceTo(now);
  return time;
}
