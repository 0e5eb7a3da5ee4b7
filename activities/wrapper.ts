import { Context } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { codeOf, FleetError, messageOf } from '../lib/errors.ts';
import { syncHistory } from '../lib/root/sync-history.ts';
import { diskFull } from '../lib/system/disk.ts';

const HEARTBEAT_MS = 1000;
const MAX_ERRORS = 5;

type ActivityFunction = (...args: never[]) => Promise<unknown>;

/**
 * Gives every activity a heartbeat and one policy for faults, and starts it only once its cause is on disk. Errors are
 * counted here and not by Temporal, whose count includes the retries after a crash, and those must cost nothing.
 */
export class ActivityWrapper {
  /** When an activity last ran, or Infinity while one does. */
  get lastActive(): number {
    return this.running.size > 0 ? Infinity : this.lastEnded;
  }

  private lastEnded = Date.now();
  private readonly running = new Map<string, Promise<unknown>>();
  private readonly errors = new Map<string, number>();

  constructor(private readonly rootPath: string) {}

  wrap<A extends object>(activities: A): A {
    const entries = Object.entries(activities) as [string, ActivityFunction][];
    return Object.fromEntries(
      entries.map(([name, activity]) => [name, (...args: never[]) => this.call(() => activity(...args))]),
    ) as A;
  }

  private async call(activity: () => Promise<unknown>): Promise<unknown> {
    const context = Context.current();
    const key = `${context.info.workflowExecution?.runId} ${context.info.activityId}`;
    // A worker that was suspended can be handed a retry while the first call still runs.
    const result =
      this.running.get(key) ??
      syncHistory(this.rootPath)
        .then(activity)
        .catch((error: unknown) => Promise.reject(this.classify(key, error)))
        .finally(() => {
          this.running.delete(key);
          this.lastEnded = Date.now();
        });
    this.running.set(key, result);
    const heartbeats = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
    // Cancellation ends only this call. The work goes on until the workflow asks the worker to stop it.
    return Promise.race([result, context.cancelled]).finally(() => clearInterval(heartbeats));
  }

  private classify(key: string, error: unknown): ApplicationFailure {
    const full = codeOf(error) === 'ENOSPC' || /No space left on device/.test(messageOf(error));
    const cause = full ? diskFull(this.rootPath) : error;
    const count = (this.errors.get(key) ?? 0) + 1;
    this.errors.set(key, count);
    const known = cause instanceof FleetError;
    return ApplicationFailure.create({
      message: messageOf(cause),
      nonRetryable: known || count >= MAX_ERRORS,
      details: known && cause.hint ? [cause.hint] : [],
    });
  }
}
