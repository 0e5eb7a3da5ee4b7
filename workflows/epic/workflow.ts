// An epic, from a goal or a plan to a merge. `lead` takes the steps that need time, one after another. Beside it the
// coordinator answers people and keeps the slots full, and the mirror writes the journal.
import { ApplicationFailure, CancellationScope, condition, ContinueAsNew } from '@temporalio/workflow';
import type { Standing } from '../../lib/core/records.ts';
import type { EpicStart } from '../contract.ts';
import { atHome, signed } from '../shared/effects.ts';
import { announce } from './announce.ts';
import { coordinate, isSteady } from './coordinator.ts';
import { Epic } from './epic.ts';
import { checkBase, decompose, frameUntilApproved } from './planning.ts';
import { epicGate, needsSignoff } from './signoff.ts';
import { type EpicState, initialState } from './state.ts';
import { runWaves } from './waves.ts';

async function lead(epic: Epic): Promise<never> {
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

export async function epic(input: EpicStart | EpicState | null): Promise<Standing> {
  const start = signed(input);
  const epic = new Epic('phase' in start ? start : initialState(start));
  const cancelled: Standing = { state: 'cancelled', reason: 'Its workflow was cancelled.' };
  CancellationScope.current().cancelRequested.catch(() => epic.set({ ending: epic.state.ending ?? cancelled }));

  return CancellationScope.nonCancellable(async () => {
    void Promise.all([coordinate(epic), epic.mirror.run(() => isSteady(epic))]);
    await leadUntilTheEnd(epic);
    return close(epic, epic.state.ending ?? cancelled);
  });
}

async function leadUntilTheEnd(epic: Epic): Promise<void> {
  const scope = new CancellationScope();
  void condition(() => epic.state.ending !== undefined).then(() => {
    scope.cancel();
    epic.state.children.forEach((child) => epic.crew.recall(child));
    return epic.chores.add(() => atHome('Stop all work').stop(epic.job('')));
  });
  await scope
    .run(() => lead(epic))
    .catch((error: unknown) => {
      if (error instanceof ContinueAsNew || !epic.state.ending) throw error;
    });
}

async function close(epic: Epic, { command, ...standing }: NonNullable<EpicState['ending']>): Promise<Standing> {
  const { state, chores } = epic;
  await condition(() => state.children.length === 0 && chores.done);
  for (const task of state.tasks.filter((each) => each.state === 'in_progress' && !epic.board.isFeature(each))) {
    epic.board.update(task, { state: 'ready', reason: `The epic was ${standing.state}.` });
  }
  epic.mailbox.close();
  for (const { id } of state.requests.splice(0)) epic.answer(id, { refused: `${state.id} is ${standing.state}.` });
  announce(epic, standing);
  if (command) epic.answer(command, {});

  await chores.add(() => atHome('Remove workspaces').tidy(epic.job(''), true));
  await condition(() => chores.done && isSteady(epic) && epic.mirror.caughtUp);
  if (standing.state === 'failed') throw ApplicationFailure.nonRetryable(standing.reason, 'RedBase');
  return standing;
}
