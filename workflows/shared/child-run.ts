import { CancellationScope, condition, getExternalWorkflowHandle, workflowInfo } from '@temporalio/workflow';
import { epicWorkflowId } from '../../lib/domain/ids.ts';
import { addUsage, NO_USAGE, type Usage } from '../../lib/domain/usage.ts';
import { type ChildInput, type ChildResult, type ChildUpdate, reportSignal } from '../contract.ts';
import { activitiesOn, faultOf } from './activities.ts';
import { BackgroundTasks } from './background-tasks.ts';
import type { ConversationOptions } from './conversation.ts';
import { labelState } from './search-attributes.ts';

/** The child's side of working for an epic. However its work ends, it returns a report, and leaves nothing running. */
export class ChildRun {
  /** The runner that accepted it. Without one, it runs on the supervisor. */
  queue?: string;
  /** Settles once that runner will answer no more. */
  runnerLost = new Promise<unknown>(() => undefined);
  /** Gets a commit from that runner. */
  downloadCommit: (commit: string) => Promise<void> = () => Promise.resolve();
  spend = NO_USAGE;
  /** What reviewers spent on judging an attempt. */
  reviewSpend?: Usage;
  private readonly background = new BackgroundTasks();
  private lastReport: Promise<unknown> = Promise.resolve();

  constructor(private readonly input: ChildInput) {}

  /** For a conversation of this run's. One of several gets a folder of its own. */
  conversationOptions(agent: string, folder?: string): ConversationOptions {
    const { job, policy, epic } = this.input;
    return {
      job: folder ? { ...job, folder: `${job.folder}/${folder}` } : job,
      queue: this.queue,
      policy,
      agent,
      identity: { epic },
      spent: (usage) => (this.spend = addUsage(this.spend, usage)),
      fellBack: (fallback) => this.report({ type: 'fallback', ...fallback }),
    };
  }

  /** Signals that are sent together can arrive in any order, so each waits for the one before. */
  report(update: ChildUpdate): void {
    const { root, epic, job } = this.input;
    const report = { ...update, instanceId: job.instanceId, child: workflowInfo().workflowId };
    const before = this.lastReport;
    this.lastReport = this.background.add(async () => {
      await before;
      await getExternalWorkflowHandle(epicWorkflowId(root, epic)).signal(reportSignal, report);
    });
  }

  /** Returns what its workflow should, once the epic has every earlier report. */
  async run(
    work: () => Promise<ChildResult['result']>,
    extras: Pick<ChildResult, 'progress' | 'spans'> = {},
  ): Promise<ChildResult> {
    const scope = CancellationScope.current();
    const stopOn = (queue?: string): Promise<unknown> => activitiesOn(queue, 'Stop').stopJob(this.input.job);
    const stop = (): Promise<unknown> =>
      Promise.all([stopOn(), this.queue && Promise.race([stopOn(this.queue), this.runnerLost])]);
    scope.cancelRequested.catch(() => this.background.add(stop));
    const outcome = await work().catch((error: unknown) =>
      scope.consideredCancelled ? undefined : { kind: 'needs_user' as const, ...faultOf(error) },
    );
    const result = outcome && !scope.consideredCancelled ? outcome : { kind: 'stopped' as const };

    await CancellationScope.nonCancellable(() => condition(() => this.background.done));
    labelState(result.kind);
    const { spend, reviewSpend } = this;
    return { type: 'ended', instanceId: this.input.job.instanceId, result, spend, reviewSpend, ...extras };
  }
}

/** Like `Promise.all`, but a failure waits for the others, so that no turn is left running unseen. */
export async function awaitAll<T>(work: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
