// An epic, from a goal or a plan to a merge. `runEpic` takes the steps that need time, one after another. Beside it the
// coordinator answers people and keeps the slots full, and a pull request is followed if the person has asked for that.
import { ApplicationFailure, CancellationScope, condition, ContinueAsNew } from '@temporalio/workflow';
import { hintForRedBase } from '../../lib/domain/epic/red-base-hint.ts';
import { type EpicStart, type EpicState, initialState } from '../../lib/domain/epic/state.ts';
import { barrierReleased, barrierTook, baseAccepted, ended, headAdopted } from '../../lib/domain/epic/transitions.ts';
import type { EpicStatus } from '../../lib/domain/records.ts';
import { requeued } from '../../lib/domain/task/transitions.ts';
import { activities } from '../shared/activities.ts';
import { newInstanceState, readInput, type Takeover } from '../shared/instance.ts';
import { announce } from './announce.ts';
import { redChecks, updateChecks } from './barrier/checks.ts';
import { stackAhead } from './barrier/lookahead.ts';
import { adoptUserCommits, publish } from './barrier/publish.ts';
import { syncUnasked } from './barrier/sync.ts';
import { coldGate, waveGate } from './barrier/wave-gate.ts';
import { coordinate } from './coordinator.ts';
import { Epic, type EpicRunState } from './epic.ts';
import { decompose, frameUntilApproved } from './planning/planning.ts';
import { followPullRequest } from './pull-request/follow.ts';
import { preparePushes } from './pull-request/pushes.ts';
import { type HeadGates, needsSignoff, runEpicGate } from './review/epic-gate.ts';
import { runWaves } from './waves.ts';

export type SavedEpic = EpicStart & Partial<EpicRunState>;

const CANCELLED: EpicStatus = { state: 'cancelled', reason: 'Its workflow was cancelled.' };

async function runEpic(epic: Epic): Promise<never> {
  await finishPublishing(epic);
  await checkBase(epic);
  await frameUntilApproved(epic, () => updateChecks(epic));
  await decompose(epic);
  for (;;) {
    await runWaves(epic);
    if (needsSignoff(epic)) await epic.pauseOnFault(() => runEpicGate(epic, headGates(epic)));
    // Here it waits for `fleet merge`, which ends it. More work, or a reason to vote again, starts another round.
    await epic.until(() => !epic.isBuilt || epic.state.requests.length > 0 || needsSignoff(epic));
  }
}

export async function epic(payload: SavedEpic | Takeover<SavedEpic> | null): Promise<EpicStatus> {
  const { saved, ...takeover } = readInput(payload);
  const { plan, ...known } = saved;
  const fresh = { ...initialState(saved, new Date().toISOString()), ...newInstanceState(), reports: [] };
  const epic = new Epic({ ...fresh, ...known }, takeover);
  // Each run's history is then enough to rebuild the journal's tasks from.
  for (const task of epic.state.tasks) epic.journal.put({ kind: 'task', id: task.id, data: task });
  CancellationScope.current().cancelRequested.catch(() => epic.apply(ended, CANCELLED));

  return CancellationScope.nonCancellable(async () => {
    void coordinate(epic);
    void stackAhead(epic);
    void followPullRequest(epic);
    void preparePushes(epic);
    await runUntilEnded(epic);
    return close(epic, epic.state.ending ?? CANCELLED);
  });
}

const headGates = (epic: Epic): HeadGates => ({
  catchUp: () => catchUp(epic),
  redChecks: () => redChecks(epic),
  runInFreshCopy: () => coldGate(epic, epic.state.head),
});

/** What is signed off holds the base as it is now. That of a followed pull request is the one on its remote. */
async function catchUp(epic: Epic): Promise<void> {
  await adoptUserCommits(epic);
  const { policy, base, head, following } = epic.state;
  if (policy.syncsManually || head.commit === base.commit) return;
  const remote = following?.isActive ? following.remote : undefined;
  const look = activities('Look for a newer base');
  const job = epic.job('barrier');
  const tip = remote ? (await look.findRemoteBase(job, base, remote)).value : await look.findNewBase(job, base);
  if (tip) await syncUnasked(epic, { base: tip, remote });
}

/** No money is spent on an epic whose gates could never pass. */
async function checkBase(epic: Epic): Promise<void> {
  const { state } = epic;
  if (state.phase !== 'base') return;
  await epic.runToEnd(async () => {
    epic.apply(headAdopted, await activities('Copy the base').fetchCommit(epic.job('base'), state.base.commit));
    const red = state.redBase ? undefined : await waveGate(epic, state.head, 'base');
    if (!red) {
      await updateChecks(epic);
      return epic.apply(baseAccepted);
    }
    const reason = `The base is red, so no agent was started. ${red.reason}`;
    epic.apply(ended, { state: 'failed', reason, next: hintForRedBase(red) });
  });
}

/** After a takeover, the branch may already be at a commit whose tasks are not done yet. */
async function finishPublishing(epic: Epic): Promise<void> {
  const { publishing } = epic.state;
  if (!publishing) return;
  epic.apply(
    barrierTook,
    publishing.landed.map(({ change }) => change),
  );
  await epic.pauseOnFault(async () => void (await publish(epic, publishing)));
  epic.apply(barrierReleased);
}

async function runUntilEnded(epic: Epic): Promise<void> {
  const scope = new CancellationScope();
  void condition(() => epic.state.ending !== undefined).then(() => {
    scope.cancel();
    for (const child of epic.state.children) epic.children.cancel(child);
    return epic.background.add(() => activities('Stop all work').stopJob(epic.job('')));
  });
  await scope
    .run(() => runEpic(epic))
    .catch((error: unknown) => {
      if (error instanceof ContinueAsNew || !epic.state.ending) throw error;
    });
}

async function close(epic: Epic, { command, ...status }: NonNullable<EpicState['ending']>): Promise<EpicStatus> {
  const { state, graph, background, inbox } = epic;
  await condition(() => state.children.length === 0 && background.done);
  for (const task of state.tasks.filter((each) => each.state === 'in_progress' && !graph.isFeature(each)))
    graph.update(task, requeued(task.suspended, `The epic was ${status.state}.`));
  epic.mailbox.close();
  for (const { id } of state.requests) inbox.answer(id, { refused: `${state.id} is ${status.state}.` });
  announce(epic, status);
  if (command) inbox.answer(command, {});

  await background.add(() => activities('Remove workspaces').cleanUpWorkspaces(epic.job(''), true));
  await condition(() => background.done && epic.isSteady);
  if (status.state === 'failed') throw ApplicationFailure.nonRetryable(status.reason, 'RedBase');
  return status;
}
