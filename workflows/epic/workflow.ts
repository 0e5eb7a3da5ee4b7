// An epic, from a goal or a plan to a merge. `lead` takes the steps that need time, one after another. Beside it the
// coordinator answers people and keeps the slots full, and the mirror writes the journal.
import { ApplicationFailure, CancellationScope, condition, ContinueAsNew } from '@temporalio/workflow';
import type { EpicStatus } from '../../lib/domain/records.ts';
import type { EpicStart } from '../contract.ts';
import { keepCheckpoints } from '../shared/checkpoint.ts';
import { supervisorActivities, signed } from '../shared/activities.ts';
import { redeliver, showOpenMail, type Takeover } from '../shared/takeover.ts';
import { announce } from './announce.ts';
import { advance } from './barrier/publish.ts';
import { coordinate, isSteady } from './coordinator.ts';
import { Epic } from './epic.ts';
import { checkBase, decompose, frameUntilApproved } from './planning/planning.ts';
import { epicGate, needsSignoff } from './review/epic-gate.ts';
import { type EpicState, initialState } from './state.ts';
import { runWaves } from './barrier/waves.ts';

export type SavedEpic = EpicStart & Partial<EpicState>;

async function runEpic(epic: Epic): Promise<never> {
  await finishPublishing(epic);
  await checkBase(epic);
  await frameUntilApproved(epic);
  await decompose(epic);
  for (;;) {
    await runWaves(epic);
    await epicGate(epic);
    // Here it waits for `fleet merge`, which ends it. More work, or a reason to vote again, sends it round once more.
    await epic.until(() => !epic.isBuilt || epic.state.requests.length > 0 || needsSignoff(epic));
  }
}

export async function epic(input: SavedEpic | Takeover<SavedEpic> | null): Promise<EpicStatus> {
  const start = signed(input);
  const { plan, ...known } = 'saved' in start ? start.saved : start;
  const epic = new Epic({ ...initialState({ ...known, plan }), ...known });
  // What was green proves nothing to another build, whose gates may ask for more.
  keepCheckpoints(() => ({ ...epic.state, green: undefined, coldGreen: undefined, mirror: epic.mirror.checkpoint() }));
  const cancelled: EpicStatus = { state: 'cancelled', reason: 'Its workflow was cancelled.' };
  CancellationScope.current().cancelRequested.catch(() => epic.set({ ending: epic.state.ending ?? cancelled }));
  if ('saved' in start) {
    showOpenMail(epic.state.mail, epic.mirror);
    redeliver(start, epic.inbox);
  }

  return CancellationScope.nonCancellable(async () => {
    void Promise.all([coordinate(epic), epic.mirror.run(() => isSteady(epic))]);
    await runUntilEnded(epic);
    return close(epic, epic.state.ending ?? cancelled);
  });
}

/** After a takeover, the branch may already be at a commit whose tasks are not done yet. */
async function finishPublishing(epic: Epic): Promise<void> {
  const { publishing } = epic.state;
  if (!publishing) return;
  epic.atBarrier = publishing.landed.map(({ candidate }) => candidate);
  await epic.guard(async () => void (await advance(epic, publishing)));
  epic.atBarrier = [];
}

async function runUntilEnded(epic: Epic): Promise<void> {
  const scope = new CancellationScope();
  void condition(() => epic.state.ending !== undefined).then(() => {
    scope.cancel();
    epic.state.children.forEach((child) => epic.childWorkflows.cancel(child));
    return epic.background.add(() => supervisorActivities('Stop all work').stopJob(epic.job('')));
  });
  await scope
    .run(() => runEpic(epic))
    .catch((error: unknown) => {
      if (error instanceof ContinueAsNew || !epic.state.ending) throw error;
    });
}

async function close(epic: Epic, { command, ...status }: NonNullable<EpicState['ending']>): Promise<EpicStatus> {
  const { state, background } = epic;
  await condition(() => state.children.length === 0 && background.done);
  for (const task of state.tasks.filter((each) => each.state === 'in_progress' && !epic.graph.isFeature(each))) {
    epic.graph.update(task, { state: 'ready', reason: `The epic was ${status.state}.` });
  }
  epic.mailbox.close();
  for (const { id } of state.requests.splice(0)) epic.answer(id, { refused: `${state.id} is ${status.state}.` });
  announce(epic, status);
  if (command) epic.answer(command, {});

  await background.add(() => supervisorActivities('Remove workspaces').cleanUpWorkspaces(epic.job(''), true));
  await condition(() => background.done && isSteady(epic) && epic.mirror.caughtUp);
  if (status.state === 'failed') throw ApplicationFailure.nonRetryable(status.reason, 'RedBase');
  return status;
}
