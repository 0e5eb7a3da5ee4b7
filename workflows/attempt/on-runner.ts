// An attempt on a remote runner.
//
// 1. The supervisor puts what the attempt needs on the git remote.
// 2. A runner with a free slot takes the lease: one long activity, which ends if the runner falls silent.
// 3. Turns and gates go to that runner's own queue. It pushes each commit before it names it.
// 4. The supervisor fetches the result. If the lease ended first, the epic starts the attempt again from its last
//    finished step. That is another workflow, so nothing that the old runner sends later has any effect.
import { CancellationScope, condition, setHandler, TimeoutFailure, workflowInfo } from '@temporalio/workflow';
import type { Progress } from '../../lib/domain/attempt/progress.ts';
import type { Assignment, RequiredInputs, RunnerAcceptance } from '../../lib/remote/assignment.ts';
import { acceptedSignal, type AttemptInput, type AttemptResult } from '../contract.ts';
import {
  activities,
  faultOf,
  leaseActivities,
  MAX_DISPLACEMENTS,
  needsUser,
  RUNNER_WAIT,
  runnerActivities,
} from '../shared/activities.ts';
import type { ChildRun } from '../shared/child-run.ts';

type RunAttempt = (progress: Progress, disk: string) => Promise<AttemptResult>;

export async function runOnRunner(input: AttemptInput, childRun: ChildRun, work: RunAttempt): Promise<AttemptResult> {
  const { job, promptInput, progress } = input;
  const { runId: id, workflowId: workflow } = workflowInfo();
  const task = promptInput.task.id;
  const assignment = await activities(`${task}: upload the inputs`).uploadInputs({ id, workflow, job }, needsOf(input));

  let taken: RunnerAcceptance | undefined;
  setHandler(acceptedSignal, (acceptance) => void (taken ??= acceptance ?? undefined));
  const leaseEnded = lease(input, assignment).then(
    (why) => why ?? `The runner ${taken?.runner ?? 'that took it'} fell silent.`,
  );
  childRun.runnerLost = leaseEnded;
  // Work that has lost its lease is not waited for, and must not change what the epic is told.
  const working = copyOf(progress);

  async function runThere(): Promise<AttemptResult> {
    const { runner, queue, disk, build } = await runnerFound(childRun, () => taken);
    if (build !== assignment.build)
      throw needsUser({
        reason: `The runner ${runner} has another version of Fleet.`,
        hint: 'Install this one there.',
      });
    childRun.queue = queue;
    childRun.downloadCommit = (commit) => activities(`${task}: download the commit`).downloadCommit(assignment, commit);
    enforceBudget(assignment, queue, task).catch(faultOf);
    return work(working, disk);
  }

  let result: AttemptResult;
  try {
    result = await Promise.race([runThere(), leaseEnded.then((reason) => ({ kind: 'displaced' as const, reason }))]);
  } finally {
    Object.assign(progress, copyOf(working));
    await CancellationScope.nonCancellable(async () => {
      // If this fails, only the last lines of a log are missing.
      if (taken)
        await Promise.race([
          leaseEnded,
          runnerActivities(taken.queue, `${task}: release`).releaseLease().catch(faultOf),
        ]);
      childRun.spend = await activities(`${task}: download the results`).downloadResults(
        assignment,
        progress.thread.edits?.commit,
      );
    });
  }
  if (result.kind !== 'displaced') return result;

  // Even on the same runner, its session would remember edits that are gone.
  progress.thread.disk = undefined;
  // Each time may have paid for a turn, and the task itself may be what brings its runners down.
  const displaced = (progress.thread.displaced ?? 0) + 1;
  progress.thread.displaced = displaced % MAX_DISPLACEMENTS;
  if (displaced < MAX_DISPLACEMENTS) return result;
  throw needsUser({
    reason: `${task} has lost its runner ${displaced} times. ${result.reason}`,
    hint: "See the runners' logs.",
  });
}

function needsOf({ base, promptInput, progress }: AttemptInput): RequiredInputs {
  const present = (values: (string | undefined)[]): string[] => values.flatMap((value) => value || []);
  return {
    blobs: present([
      promptInput.goal,
      promptInput.task.spec,
      promptInput.task.check,
      ...(promptInput.checks ?? []).map(({ script }) => script),
    ]),
    workspaces: present([base, progress.thread.edits?.commit]),
    shown: present([
      promptInput.task.lastFailure?.commit,
      progress.conflicts?.with,
      ...promptInput.landed.map(({ commit }) => commit),
    ]),
  };
}

/** Resolves when the lease ends, with the runner's reason if it gave one. Closing the workflow ends it too. */
async function lease({ root, policy, promptInput }: AttemptInput, assignment: Assignment): Promise<string | undefined> {
  const runners = leaseActivities(root, policy.runners?.lostAfterMs, `${promptInput.task.id}: lease`);
  try {
    await CancellationScope.nonCancellable(() => runners.holdLease(assignment));
    return undefined;
  } catch (error) {
    return (error as Error).cause instanceof TimeoutFailure ? undefined : faultOf(error).reason;
  }
}

async function runnerFound(childRun: ChildRun, taken: () => RunnerAcceptance | undefined): Promise<RunnerAcceptance> {
  const isTaken = (): boolean => taken() !== undefined;
  if (!(await condition(isTaken, RUNNER_WAIT, { summary: 'Wait for a runner' }))) {
    childRun.report({ type: 'waiting', reason: 'It waits for a runner with a free slot. To add one: fleet worker' });
    await condition(isTaken);
    childRun.report({ type: 'waiting', reason: '' });
  }
  return taken() as RunnerAcceptance;
}

/** Only the supervisor knows what all runners have spent. Following the reports also keeps the logs up to date. */
async function enforceBudget(assignment: Assignment, queue: string, task: string): Promise<void> {
  await CancellationScope.nonCancellable(async () => {
    let spent = null;
    while (!spent) spent = await activities(`${task}: follow`).followReports(assignment);
    await runnerActivities(queue, `${task}: the budget is used up`).updateSpend(spent);
  });
}

const copyOf = (progress: Progress): Progress => ({ ...progress, thread: { ...progress.thread } });
