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
type RepairEvent = Extract<Recorded, { type: 'attempt_repair' }>;

/** One workflow of an attempt. An attempt that stopped, to ask or for a pause, goes on in another run. */
export interface AttemptRun {
  task: string;
  attempt: number;
  /** From 1, within its attempt. */
  part: number;
  agent: string;
  /** From 0: the lowest that was free when it started. */
  slot: number;
  from: number;
  to: number | null;
  spans: Span[];
  repairs: RepairEvent[];
  outcome: AttemptOutcome;
  /** It never reported its end, so its steps are unknown. */
  isAbandoned?: boolean;
  reason: string;
}

/** An unfinished attempt, and what it is doing. */
export interface CurrentWork extends AttemptRun {
  /** `edit`, a gate's name, or `barrier`. */
  step: string;
}

/** Two fifths of an epic's events. They say nothing about its attempts or its time, so those can be read without them. */
export const WAVE_EVENTS: Recorded['type'][] = ['wave_started', 'wave_ended', 'gate_ran'];

const ENDINGS = { attempt_passed: 'passed', attempt_failed: 'failed', attempt_stopped: 'stopped' } as const;

/** Oldest first. */
export function attemptRunsIn(events: Recorded[]): AttemptRun[] {
  const runs: AttemptRun[] = [];
  const latest = new Map<string, AttemptRun>();
  const slots: AttemptRun[] = [];
  /** A round that a denied permission opens belongs to the run that follows. */
  const upcoming = new Map<string, RepairEvent[]>();
  const abandon = (run: AttemptRun | undefined, at: number): void => {
    if (run && isUnfinished(run))
      Object.assign(run, { outcome: 'stopped', to: run.to ?? at, isAbandoned: run.to === null });
  };

  for (const event of events) {
    const at = Date.parse(event.at);
    const run = 'task' in event && event.task ? latest.get(event.task) : undefined;
    if (event.type === 'task_dispatched') {
      abandon(run, at);
      const { task, attempt, agent } = event;
      const free = slots.findIndex(({ to }) => to !== null);
      const place = { part: run?.attempt === attempt ? run.part + 1 : 1, slot: free === -1 ? slots.length : free };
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
      runs.push(next);
      latest.set(task, next);
      slots[next.slot] = next;
    } else if (event.type === 'epic_state' && isClosed(event.state)) latest.forEach((each) => abandon(each, at));
    else if (!run) continue;
    else if ('spans' in event) {
      const reason = 'reason' in event ? event.reason : '';
      Object.assign(run, { to: at, spans: event.spans, outcome: ENDINGS[event.type], reason, isAbandoned: false });
    } else if (event.type === 'attempt_repair') {
      if (run.to === null) run.repairs.push(event);
      else upcoming.set(run.task, [event]);
    } else if (event.type === 'permission_needed' || event.type === 'task_unchanged') {
      const outcome = event.type === 'task_unchanged' ? 'unchanged' : 'permission';
      Object.assign(run, { to: run.to ?? at, outcome, reason: event.reason });
    } else if (run.outcome !== 'passed') continue;
    else if (event.type === 'task_landed') run.outcome = 'landed';
    else if (event.type === 'reconcile_demotion') Object.assign(run, { outcome: event.trigger, reason: event.reason });
    else if (event.type === 'task_changed' && ['done', 'dropped'].includes(event.change)) abandon(run, at);
  }
  return runs;
}

/** By task. */
export function currentWorkOf(root: Root, instanceId: string, runs: AttemptRun[]): Map<string, CurrentWork> {
  const stepOf = ({ task, attempt, outcome }: AttemptRun): string =>
    outcome === 'passed' ? 'barrier' : latestStep(root.job({ instanceId, folder: attemptFolder(task, attempt) }));
  return new Map(runs.filter(isUnfinished).map((run) => [run.task, { ...run, step: stepOf(run) }]));
}

const isUnfinished = ({ outcome }: AttemptRun): boolean => outcome === 'running' || outcome === 'passed';

/** The journal records an attempt's steps only at its end, but each opens a numbered log or folder when it starts. */
function latestStep(folder: string): string {
  const steps = (existsSync(folder) ? readdirSync(folder) : []).filter((name) => /^\d+-/.test(name));
  return /^\d+-(\w+)/.exec(steps.sort((a, b) => parseInt(b) - parseInt(a))[0] ?? '')?.[1] ?? 'edit';
}
