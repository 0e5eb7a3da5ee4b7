// A runner's half of remote attempts. It runs an attempt's steps only while it holds that attempt's lease.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Context } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import type { TurnResult } from '../../lib/agents/turn/request.ts';
import type { BlobId } from '../../lib/domain/ids.ts';
import type { Usage } from '../../lib/domain/usage.ts';
import { FleetError, messageOf } from '../../lib/errors.ts';
import { type Assignment, REPORT_MS, type RunnerAcceptance } from '../../lib/remote/assignment.ts';
import { RunnerSession } from '../../lib/remote/runner-session.ts';
import { isWithin } from '../../lib/steps/step-cache.ts';
import type { WorkerContext } from '../../lib/steps/worker-context.ts';
import { BUILD_ID } from '../../lib/system/build-id.ts';
import { removeTree } from '../../lib/system/remove-tree.ts';
import { type AttemptActivities, createAttemptActivities } from '../index.ts';

export type LeaseActivities = Runner['shared'];
export type RunnerActivities = Runner['control'];

export interface RunnerConfig {
  name: string;
  queue: string;
  remote: string;
  accept(assignment: Assignment, acceptance: RunnerAcceptance): Promise<void>;
}

interface Lease {
  assignment: Assignment;
  session?: RunnerSession;
  /** Its reason is an error unless the workflow released it. */
  end: AbortController;
  over: Promise<void>;
}

const HEARTBEAT_MS = 500;
/** An epic's folder that no attempt has used for this long is deleted. The supervisor has all of it but the agents' sessions. */
const KEEP_MS = 24 * 3_600_000;
const REMOTE_WAIT_MS = 10 * 60_000;
const RELEASED = 'released';

export class Runner {
  readonly leases = new Map<string, Lease>();
  private readonly disks = new Map<string, { disk: string; usedAt: number }>();
  private readonly steps: AttemptActivities;
  private removals: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly worker: WorkerContext,
    private readonly config: RunnerConfig,
  ) {
    this.steps = createAttemptActivities(worker, 0);
  }

  /** The one activity on the queue that all runners share. Each takes up a slot. */
  readonly shared = {
    /** Takes an attempt, signals that to its workflow, and lasts as long as the assignment. It is never tried twice. */
    holdLease: async (assignment: Assignment): Promise<void> => {
      const context = Context.current();
      const heartbeats = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
      const end = new AbortController();
      context.cancelled.catch(() => end.abort(new Error('its lease was lost')));
      const earlier = [...this.leases.values()].filter((other) => isWithin(other.assignment.job, assignment.job));
      const lease: Lease = { assignment, end, over: Promise.resolve() };
      this.leases.set(assignment.id, lease);
      try {
        // The attempt can come back before this runner has noticed that it lost it.
        for (const other of earlier) other.end.abort(new Error('its lease was lost'));
        lease.over = Promise.allSettled(earlier.map(({ over }) => over)).then(() => this.serve(lease));
        await lease.over;
        context.log.info('Finished an attempt');
      } catch (error) {
        context.log.warn('Gave up an attempt', { cause: messageOf(error) });
        throw ApplicationFailure.nonRetryable(`The runner ${this.config.name} gave it up: ${messageOf(error)}`);
      } finally {
        clearInterval(heartbeats);
        this.leases.delete(assignment.id);
      }
    },
  };

  /** On a runner's own queue, beside the turns and gates. */
  readonly control = {
    /** Takes what the epic has spent on all machines, which may end a turn. A total only ever rises. */
    updateSpend: async (spent: Usage): Promise<void> => {
      const lease = this.current();
      if (lease) (await this.worker.resources(lease.assignment.job)).ledger.raiseTotal(spent);
    },
    /** Sends the last report and ends the lease. A second call finds no lease. */
    releaseLease: async (): Promise<void> => {
      const lease = this.current();
      if (!lease) return;
      await this.steps.stopJob(lease.assignment.job);
      await lease.session?.report();
      lease.end.abort(RELEASED);
    },
  };

  get own(): AttemptActivities & RunnerActivities {
    const steps = Object.entries(this.steps) as [string, (...args: unknown[]) => Promise<unknown>][];
    const leased = steps.map(([name, step]) => [name, (...args: unknown[]) => this.underLease(() => step(...args))]);
    return {
      ...(Object.fromEntries(leased) as AttemptActivities),
      stopJob: async (job) => this.current() && this.steps.stopJob(job),
      ...this.control,
    };
  }

  /** Gets a payload that was too large for a workflow's history. */
  async receive(workflow: string, blob: BlobId): Promise<void> {
    await [...this.leases.values()]
      .findLast(({ assignment }) => assignment.workflow === workflow)
      ?.session?.receive(blob);
  }

  /** Gives every attempt up at once, for other runners to take. */
  abandon(): void {
    for (const { end } of this.leases.values()) end.abort(new Error('it was told to stop'));
  }

  private async serve(lease: Lease): Promise<void> {
    const { worker, config } = this;
    const { assignment, end } = lease;
    const { log } = Context.current();
    const disk = await this.diskFor(assignment.job.instanceId);
    const session = await RunnerSession.start(worker, assignment, config);
    end.signal.throwIfAborted();
    lease.session = session;
    worker.steps.allow(assignment.job);
    try {
      await config.accept(assignment, { runner: config.name, queue: config.queue, disk, build: BUILD_ID });
      log.info('Took an attempt');
      // A report that hangs on a dead connection must not keep the agent alive after the lease has ended.
      let reporting = false;
      while (await sleep(REPORT_MS, true, { signal: end.signal }).catch(() => false)) {
        if (reporting) continue;
        reporting = true;
        void session
          .report()
          .catch(
            (error: unknown) => void log.warn('A report failed, and will be sent again', { cause: messageOf(error) }),
          )
          .finally(() => (reporting = false));
      }
      if (end.signal.reason !== RELEASED) throw end.signal.reason;
    } finally {
      lease.session = undefined;
      await this.steps.stopJob(assignment.job);
    }
  }

  /** The lease of the workflow run that asked for the present activity. */
  private current(): Lease | undefined {
    const lease = this.leases.get(Context.current().info.workflowExecution?.runId ?? '');
    return lease?.session && !lease.end.signal.aborted ? lease : undefined;
  }

  private async underLease<T>(step: () => Promise<T>): Promise<T> {
    const lease = this.current();
    try {
      const result = lease && (await step());
      await this.saveCommits((result as Pick<TurnResult, 'edits'> | undefined)?.edits?.commit);
      if (lease && this.current()) return result as T;
    } catch (error) {
      if (this.current() && error instanceof FleetError)
        throw new FleetError(`On the runner ${this.config.name}: ${error.message}`, error.hint);
      if (this.current()) throw error;
    }
    // The workflow must learn that the lease has ended, and not that the step was stopped for it.
    return Context.current().cancelled;
  }

  /** The step is paid for, so an outage of the remote is waited out. */
  private async saveCommits(edits: string | undefined): Promise<void> {
    for (const until = Date.now() + REMOTE_WAIT_MS; ;) {
      try {
        return await this.current()?.session?.saveCommits(edits);
      } catch (error) {
        if (!this.current() || Date.now() > until) throw error;
        await sleep(1000);
      }
    }
  }

  private async diskFor(instanceId: string): Promise<string> {
    const now = Date.now();
    const { disk } = this.disks.get(instanceId) ?? { disk: randomUUID() };
    this.disks.set(instanceId, { disk, usedAt: now });
    const inUse = [...this.leases.values()].map(({ assignment }) => assignment.job.instanceId);
    for (const [old, { usedAt }] of this.disks) {
      if (now - usedAt < KEEP_MS || inUse.includes(old)) continue;
      this.disks.delete(old);
      this.worker.forget(old);
      this.removals = Promise.allSettled([this.removals, removeTree(this.worker.root.instance(old))]);
    }
    await this.removals;
    return disk;
  }
}
