// How far an epic runs ahead of the barrier. Nothing here decides what lands: a wrong guess costs only gates.
import { scopesOverlap } from '../../globs/scope.ts';
import type { TaskGraph } from '../task/task-graph.ts';
import type { Task } from '../task/task.ts';
import { type EarlyStart, type ExpectedLanding, type QueuedChange, runsAlone, type StateView } from './state.ts';

/** Behind a quicker suite it is cheaper to wait than to do something else meanwhile. */
const SLOW_SUITE_MS = 500;
/** Above this red rate, most of what is built on a queued change would have to be carried over. */
const OFTEN_RED = 0.25;
const LEAST_GATES = 3;

type EarlyKeys = 'policy' | 'redBase' | 'head' | 'base' | 'maxWaves' | 'redRate' | 'hasRedWave';

export const hasSlowSuite = ({ suiteMs }: StateView<'suiteMs'>): boolean => suiteMs >= SLOW_SUITE_MS;

/** How many suites may run at once, for attempts that have released their slot and again for the barrier. */
export function gateLimit({ policy, busyCores = Infinity }: StateView<'policy' | 'busyCores'>): number {
  const { concurrency } = policy.waves;
  return concurrency === 1 ? 1 : Math.min(Math.max(concurrency, LEAST_GATES), busyCores);
}

/** How many waves are gated at once: about as many as are expected to be green in a row. */
export const pipelineDepth = (state: StateView<'policy' | 'busyCores' | 'redRate' | 'suiteMs'>): number =>
  hasSlowSuite(state) ? Math.min(gateLimit(state), expectedGreen(state)) : 1;

export const waveSize = (state: StateView<'policy' | 'redRate'>): number =>
  Math.min(state.policy.waves.size, expectedGreen(state));

const expectedGreen = ({ redRate }: StateView<'redRate'>): number => Math.floor(1 / redRate);

export const releasesSlots = (state: StateView<EarlyKeys | 'suiteMs'>): boolean =>
  hasSlowSuite(state) && mayRunAhead(state);

/** Without repair rounds no agent could settle a conflict that came of it, and its work would be lost. */
export const mayStartEarly = (state: StateView<EarlyKeys>): boolean =>
  mayRunAhead(state) && state.policy.repairs > 0 && !state.maxWaves && !state.hasRedWave && state.redRate <= OFTEN_RED;

/** An attempt holds a runner from its start to its end, so it must not wait there for a slot or for its base. */
const mayRunAhead = (state: StateView<EarlyKeys>): boolean =>
  state.policy.waves.schedule === 'rolling' && !runsAlone(state) && !state.policy.runners;

/** From the head up, as far as each change is still queued. */
export function expectedLandings({
  expected,
  head,
  queue,
}: StateView<'expected' | 'head' | 'queue'>): ExpectedLanding[] {
  const first = expected.findIndex(({ onto }) => onto === head.commit);
  const above = first === -1 ? [] : expected.slice(first);
  const gone = above.findIndex(({ original }) => !queue.some(({ revision }) => revision.commit === original));
  return gone === -1 ? above : above.slice(0, gone);
}

/** The expected landings that a task must start on: up to the last that it needs, or whose scope overlaps its own. */
export function landingsUnder(graph: TaskGraph, task: Task, landings: ExpectedLanding[]): ExpectedLanding[] {
  const needs = graph.needsOf(task);
  const isNeeded = ({ id, parent, scope }: Task): boolean =>
    needs.some((need) => need === id || need === parent) || scopesOverlap(scope, task.scope);
  return landings.slice(0, landings.findLastIndex((landing) => isNeeded(graph.get(landing.task))) + 1);
}

export const earlyStartOf = ({ earlyStarts }: StateView<'earlyStarts'>, task: string): EarlyStart | undefined =>
  earlyStarts.find((start) => start.task === task);

export const STALE_BASE = 'What it was built on has not landed as it was.';

export const hasStaleBase = (state: StateView<'earlyStarts'>, task: string): boolean =>
  !!earlyStartOf(state, task)?.isStale;

/** A change never lands without those that it was built on. @param beneath The tasks that are stacked under it. */
export function maySitOn(state: StateView<'earlyStarts'>, { task, author }: QueuedChange, beneath: string[]): boolean {
  const start = author && earlyStartOf(state, task);
  return !start || (!start.isStale && start.on.every((other) => beneath.includes(other)));
}
