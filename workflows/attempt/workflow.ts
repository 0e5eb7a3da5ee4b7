// One attempt at a task: the agent edits, the gates judge its commit, and what is red goes back to it for repair.
import { ActivityFailure, isCancellation } from '@temporalio/workflow';
import type { Progress } from '../../lib/domain/attempt/progress.ts';
import type { AttemptInput, AttemptResult, ChildResult } from '../contract.ts';
import { activities, signed } from '../shared/activities.ts';
import { keepCheckpoints } from '../shared/checkpoint.ts';
import { ChildRun } from '../shared/child-run.ts';
import { Attempt } from './attempt.ts';
import { runOnRunner } from './on-runner.ts';
import { Slot } from './slot.ts';
import { TaskMessages } from './task-messages.ts';
import { Timeline } from './timeline.ts';

export async function attempt(payload: AttemptInput | null): Promise<ChildResult> {
  const input = signed(payload);
  const { progress, policy } = input;
  const childRun = new ChildRun(input);
  const timeline = new Timeline();
  const mail = new TaskMessages(input, childRun);
  const slot = new Slot(input, childRun);

  async function work(progress: Progress, disk?: string): Promise<AttemptResult> {
    keepCheckpoints(() => ({ progress, spans: timeline.spans }));
    // A session stays on the disk where it began. Elsewhere the agent starts anew, with its edits and its messages.
    if (progress.thread.disk !== disk) Object.assign(progress.thread, { disk, session: undefined, briefed: false });
    try {
      return await new Attempt({ ...input, progress }, childRun, mail, timeline, slot).run();
    } catch (error) {
      // Setup may be red on a base that the barrier is about to turn away, and then no person is needed.
      const mayBeTheBase = slot.isEarly && error instanceof ActivityFailure && !isCancellation(error);
      if (mayBeTheBase && !(await slot.acquire())) return { kind: 'stale' };
      throw error;
    }
  }

  return childRun.run(
    async () => {
      await carryOver(input);
      return policy.runners ? runOnRunner(input, childRun, work) : work(progress);
    },
    { progress, spans: timeline.spans },
  );
}

/** Puts edits on a new base. A finished change that applies there, and was not red, needs no agent. */
async function carryOver({ job, base, promptInput, progress }: AttemptInput): Promise<void> {
  const { rework } = progress;
  if (!rework) return;
  const summary = `${promptInput.task.id}: carry the change over`;
  const { revision, conflicts: paths } = await activities(summary).carryOverCommit(job, rework.commit, base);
  const respecified = progress.followUp?.kind === 'respecified';
  if (paths.length > 0) {
    progress.conflicts = { paths, with: rework.commit };
    progress.followUp = { kind: 'conflict', paths, respecified };
  } else if (rework.red) progress.followUp = { kind: 'bisect', reason: rework.red, respecified };
  progress.thread.edits = revision;
  progress.written = !progress.followUp;
  progress.rework = undefined;
}
