// All timeouts and retry policies.
import {
  ActivityCancellationType,
  ActivityFailure,
  type ActivityOptions,
  ApplicationFailure,
  isCancellation,
  proxyActivities,
  TemporalFailure,
} from '@temporalio/workflow';
import type { Activities, AttemptActivities } from '../../activities/index.ts';
import type { LeaseActivities, RunnerActivities } from '../../activities/remote/runner.ts';
import type { RemoteActivities } from '../../activities/remote/supervisor.ts';
import type { Fault } from '../../lib/domain/epic/state.ts';
import { attemptQueue } from '../../lib/domain/ids.ts';

/**
 * Temporal's limits only detect a dead worker. The limits that end a turn or a gate are the worker's, which counts awake
 * time, and so is the bound on errors, since a retry after a crash must cost nothing.
 */
const OPTIONS = {
  startToCloseTimeout: '90 days',
  heartbeatTimeout: '5s',
  retry: { initialInterval: '100ms', maximumInterval: '2s' },
  cancellationType: ActivityCancellationType.TRY_CANCEL,
} satisfies ActivityOptions;

/** These run an agent or a project's command, or wait, under limits of their own. */
const LONG: string[] = [
  'runAgentTurn',
  'steerAgent',
  'acquireSlot',
  'awaitChildResult',
  'followReports',
  'runSetup',
  'runGate',
  'runChecks',
  'runEarlierTests',
  'updateLockfiles',
  'runLintFix',
  'runColdGates',
] satisfies (keyof (Activities & RemoteActivities))[];

/** The worker ends a git call that stalls. An activity that is merely slow is joined by its retry, and loses nothing. */
const SHORT_DEADLINE = '10 minutes';

function withDeadlines<A extends object>(options: ActivityOptions): A {
  const proxyFor = (name: string): A =>
    proxyActivities({
      ...OPTIONS,
      ...options,
      ...(!LONG.includes(name) && { startToCloseTimeout: SHORT_DEADLINE }),
    }) as A;
  return new Proxy({} as A, { get: (_, name: string & keyof A) => proxyFor(name)[name] });
}

/** Runners that one attempt may lose, after which a person is told. */
export const MAX_DISPLACEMENTS = 5;

/** How long an attempt waits for a runner before it says so. */
export const RUNNER_WAIT = '3s';

/** Activities beside the user's repository. The summary is their row in the Temporal Web UI. */
export function activities(summary: string): Activities & RemoteActivities {
  return withDeadlines({ summary });
}

/** Activities on the runner that polls `queue`, or on the supervisor without one. */
export function activitiesOn(queue: string | undefined, summary: string): AttemptActivities {
  return withDeadlines({ summary, taskQueue: queue });
}

/** For whichever runner has a free slot. Here a lost heartbeat is final, since it is how a dead runner is noticed. */
export function leaseActivities(root: string, lostAfterMs: number | undefined, summary: string): LeaseActivities {
  const lease = { heartbeatTimeout: lostAfterMs, retry: { maximumAttempts: 1 } };
  return proxyActivities<LeaseActivities>({ ...OPTIONS, ...lease, summary, taskQueue: attemptQueue(root) });
}

export function runnerActivities(queue: string, summary: string): RunnerActivities {
  return proxyActivities<RunnerActivities>({ ...OPTIONS, summary, taskQueue: queue });
}

export function needsUser({ reason, hint }: Fault): ApplicationFailure {
  return ApplicationFailure.nonRetryable(reason, 'Fault', ...(hint ? [hint] : []));
}

/** What to tell a person about a failed effect. Anything else, a cancellation or a bug, is thrown on. */
export function faultOf(error: unknown): Fault {
  if (!(error instanceof TemporalFailure) || isCancellation(error)) throw error;
  const cause = error instanceof ActivityFailure ? (error.cause ?? error) : error;
  const [hint] = cause instanceof ApplicationFailure ? (cause.details ?? []) : [];
  return { reason: cause.message, hint: typeof hint === 'string' ? hint : undefined };
}

/** Refuses to run on an argument that this root did not sign. */
export function signed<T>(input: T | null | undefined): T {
  if (!input) throw ApplicationFailure.nonRetryable('This workflow was not started by its own fleet.', 'Unsigned');
  return input;
}
