// Where an epic's time went, from its events.
import type { Recorded } from '../../domain/events.ts';
import { parseTaskNode } from '../../domain/ids.ts';
import { type EpicRecord, isWaitingOrClosed, isClosed } from '../../domain/records.ts';
import { attemptRunsIn } from './attempts.ts';

/** Milliseconds. */
export interface TimeSpent {
  /** On the clock: from the start until now, or until it closed. */
  total: number;
  /** On the clock: framing, planning and checking the base, until the first task started. */
  planning: number;
  /** On the clock: some finished change was waiting for the barrier, or passing it. */
  barrier: number;
  /** On the clock: nothing went on but reviews, replanning and sign-off. */
  reviews: number;
  /** On the clock: waiting for the user, or with nothing to do until an ask is answered or a permission given. */
  people: number;
  /** Summed over slots, for attempts that have ended. */
  agents: number;
  gates: number;
  /** The part of `agents` and `gates` that went into repair rounds. */
  repairs: number;
  /** The rest of those attempts, such as a wait for a usage limit or a runner. */
  waiting: number;
  /** Summed over slots, for attempts that have not ended, whose steps the journal does not know yet. */
  running: number;
  /** Summed over slots, while tasks were being built. */
  idleSlots: number;
}

const SETTLED = ['done', 'dropped'];

export function timeSpent({ startedAt, policy }: EpicRecord, events: Recorded[], now: number): TimeSpent {
  const time: TimeSpent = {
    ...{ total: 0, planning: 0, barrier: 0, reviews: 0, people: 0 },
    ...{ agents: 0, gates: 0, repairs: 0, waiting: 0, running: 0, idleSlots: 0 },
  };
  for (const { from, to, spans, repairs, isAbandoned } of attemptRunsIn(events)) {
    if (to === null) time.running += Math.max(0, now - from);
    else if (!isAbandoned) time.waiting += to - from;
    for (const span of spans) {
      time[span.stage === 'agent' ? 'agents' : 'gates'] += span.to - span.from;
      time.waiting -= span.to - span.from;
      time.repairs += Math.max(0, span.to - Math.max(span.from, repairs[0] ? Date.parse(repairs[0].at) : Infinity));
    }
  }

  const [running, atBarrier, asking] = [new Set<string>(), new Set<string>(), new Set<string | undefined>()];
  let clock = Date.parse(startedAt);
  let waitsForUser = false;
  let building = false;

  function advanceTo(at: number): void {
    const ms = Math.max(0, at - clock);
    const quiet = running.size + atBarrier.size === 0;
    clock += ms;
    time.total += ms;
    if (waitsForUser || (quiet && asking.size > 0)) time.people += ms;
    else if (quiet) time[building ? 'reviews' : 'planning'] += ms;
    else {
      if (atBarrier.size > 0) time.barrier += ms;
      time.idleSlots += ms * Math.max(0, policy.waves.concurrency - running.size);
    }
  }

  for (const event of events) {
    advanceTo(Date.parse(event.at));
    if (event.type === 'epic_state') {
      if (isClosed(event.state)) return time;
      waitsForUser = isWaitingOrClosed(event.state);
    } else if (event.type === 'task_dispatched') {
      building = true;
      running.add(event.task);
      atBarrier.delete(event.task);
      asking.delete(event.task);
    } else if ('spans' in event) {
      running.delete(event.task);
      if (event.type === 'attempt_passed') atBarrier.add(event.task);
    } else if (event.type === 'permission_needed') asking.add(event.task);
    else if (event.type === 'permission_decided') asking.delete(event.task);
    else if (event.type === 'ask_opened') asking.add(parseTaskNode(event.node)?.task);
    else if (event.type === 'ask_answered') asking.delete(parseTaskNode(event.node)?.task);
    else if (event.type === 'reconcile_demotion') atBarrier.delete(event.task);
    else if (
      event.type === 'task_landed' ||
      event.type === 'task_unchanged' ||
      (event.type === 'task_changed' && SETTLED.includes(event.change))
    ) {
      atBarrier.delete(event.task);
      asking.delete(event.task);
    }
  }
  advanceTo(now);
  return time;
}
