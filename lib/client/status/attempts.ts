// An epic's attempts, and what became of each, from its events.
import { existsSync, readdirSync } from 'node:fs';
import type { Recorded, Span } from '../../domain/events.ts';
import { attemptFolder } from '../../domain/job.ts';
import { isClosed } from '../../domain/records.ts';
import type { Root } from '../../root/root.ts';

/** `passed` is green, and has not been through the barrier yet. */
export type AttemptOutcome =
  'running' | 'passed' | 'landed' | 'unchanged' | 'failed' | 'conflict' | 'bisect' | 'permission' | 'stopped';

/** A round in which a red gate went back to the agent. */
export interface RepairView {
  round: number;
  gate: string;
  reason: string;
}

/** One workflow of an attempt. An attempt that stopped, to ask or for a pause, goes on in another leg. */
export interface AttemptRun {
  task: string;
  attempt: number;
  /** From 1, within its attempt. */
  leg: number;
  agent: string;
  /** From 0: the lowest that was free when it started. */
  slot: number;
  from: number;
  to: number | null;
  spans: Span[];
  repairs: RepairView[];
  outcome: AttemptOutcome;
  reason: string;
}

/** What an unfinished attempt is doing. */
export interface CurrentWork {
  attempt: number;
  agent: string;
  since: number;
  /** `edit`, a gate's name, or `barrier`. */
  step: string;
  /** The repair round that it is in, or 0. */
  repair: number;
}

const ENDINGS = { attempt_passed: 'passed', attempt_failed: 'failed', attempt_stopped: 'stopped' } as const;

/** Oldest first. */
export function attemptRunsIn(events: Recorded[]): AttemptRun[] {
  const legs: AttemptRun[] = [];
  const latest = new Map<string, AttemptRun>();
  const slots: AttemptRun[] = [];
  /** A round that a denied permission opens belongs to the leg that follows. */
  const upcoming = new Map<string, RepairView[]>();
  const giveUp = (leg: AttemptRun | undefined, at: number): void => {
    if (leg && isUnfinished(leg)) Object.assign(leg, { outcome: 'stopped', to: leg.to ?? at });
  };

  for (const event of events) {
    const at = Date.parse(event.at);
    const leg = 'task' in event && event.task ? latest.get(event.task) : undefined;
    if (event.type === 'task_dispatched') {
      giveUp(leg, at);
      const { task, attempt, agent } = event;
      const free = slots.findIndex(({ to }) => to !== null);
      const place = { leg: leg?.attempt === attempt ? leg.leg + 1 : 1, slot: free === -1 ? slots.length : free };
      const next: AttemptRun = {
        task,
        attempt,
        agent,
        ...place,
        from: at,
        to: null,
        spans: [],
        repairs: upcoming.get(task) ?? [],
        outcome: 'running',
        reason: '',
      };
      upcoming.delete(task);
      legs.push(next);
      latest.set(task, next);
      slots[next.slot] = next;
    } else if (event.type === 'epic_state' && isClosed(event.state)) latest.forEach((each) => giveUp(each, at));
    else if (!leg) continue;
    else if ('spans' in event) {
      const reason = 'reason' in event ? event.reason : '';
      Object.assign(leg, { to: at, spans: event.spans, outcome: ENDINGS[event.type], reason });
    } else if (event.type === 'attempt_repair') {
      const { round, gate, reason } = event;
      if (leg.to === null) leg.repairs.push({ round, gate, reason });
      else upcoming.set(leg.task, [{ round, gate, reason }]);
    } else if (event.type === 'permission_needed' || event.type === 'task_unchanged') {
      const outcome = event.type === 'task_unchanged' ? 'unchanged' : 'permission';
      Object.assign(leg, { to: leg.to ?? at, outcome, reason: event.reason });
    } else if (leg.outcome !== 'passed') continue;
    else if (event.type === 'task_landed') leg.outcome = 'landed';
    else if (event.type === 'reconcile_demotion') Object.assign(leg, { outcome: event.trigger, reason: event.reason });
    else if (event.type === 'task_changed' && ['done', 'dropped'].includes(event.change)) giveUp(leg, at);
  }
  return legs;
}

/** By task. */
export function currentWorkOf(root: Root, instanceId: string, legs: AttemptRun[]): Map<string, CurrentWork> {
  const activityOf = ({ task, attempt, agent, from, outcome, repairs }: AttemptRun): [string, CurrentWork] => {
    const step =
      outcome === 'passed' ? 'barrier' : latestStep(root.job({ instanceId, folder: attemptFolder(task, attempt) }));
    return [task, { attempt, agent, since: from, step, repair: repairs.at(-1)?.round ?? 0 }];
  };
  return new Map(legs.filter(isUnfinished).map(activityOf));
}

const isUnfinished = ({ outcome }: AttemptRun): boolean => outcome === 'running' || outcome === 'passed';

/** The journal hears of an attempt's steps only at its end, but each opens a numbered log or folder when it starts. */
function latestStep(folder: string): string {
  const steps = (existsSync(folder) ? readdirSync(folder) : []).filter((name) => /^\d+-/.test(name));
  return /^\d+-(\w+)/.exec(steps.sort((a, b) => parseInt(b) - parseInt(a))[0] ?? '')?.[1] ?? 'edit';
}
