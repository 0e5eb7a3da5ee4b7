// What a person can ask of the barrier. It serves them between waves, and the verdict waits for the result.
import { condition } from '@temporalio/workflow';
import { taskCommitMessage } from '../../lib/domain/attempt/commit-message.ts';
import type { BarrierCommand, CommandResult, Refusal } from '../../lib/domain/commands.ts';
import { paused, requestServed, waveStarted } from '../../lib/domain/epic/transitions.ts';
import { epicBranch } from '../../lib/domain/ids.ts';
import { foundOnBranch } from '../../lib/domain/task/transitions.ts';
import { activities, faultOf } from '../shared/activities.ts';
import { updateChecks } from './barrier/checks.ts';
import { reconcile, stackAndGate } from './barrier/merge-queue.ts';
import { adoptUserCommits } from './barrier/publish.ts';
import { revert } from './barrier/revert.ts';
import { mergeIn, sync, syncUnasked } from './barrier/sync.ts';
import { coldGate, waveGate } from './barrier/wave-gate.ts';
import type { Epic } from './epic.ts';
import { runPartialGate } from './review/epic-gate.ts';
import { statusOf } from './status.ts';

/** How long the head stands still for `fleet merge --partial`, which ends by asking for a sync. */
const PARTIAL_MERGE_WAIT = '30s';

export async function serveRequest(epic: Epic): Promise<void> {
  const [request] = epic.state.requests;
  if (!request) return;
  const outcome = await serve(epic, request.command).catch((error: unknown) => {
    const { reason, hint } = faultOf(error);
    // Nobody waits for this verdict.
    if ('byFleet' in request.command) epic.apply(paused, { reason, hint, by: 'fleet' });
    return { refused: reason, hint };
  });
  epic.apply(requestServed);
  epic.inbox.answer(request.id, outcome);
  if ('merge' in outcome && 'partial' in request.command && request.command.partial)
    await condition(() => epic.state.requests.length > 0, PARTIAL_MERGE_WAIT);
}

async function serve(epic: Epic, command: BarrierCommand): Promise<CommandResult> {
  await updateChecks(epic);
  await adoptUserCommits(epic);
  switch (command.type) {
    case 'task_land':
      return land(epic, command.task, command.commit);
    case 'task_revert':
      return revert(epic, epic.graph.get(command.task));
    case 'sync':
      return command.byFleet ? syncUnasked(epic, command).then(() => ({})) : sync(epic, command);
    case 'prepare_merge':
      return prepareMerge(epic, command);
  }
}

async function land(epic: Epic, id: string, commit: string): Promise<CommandResult> {
  const { state, graph } = epic;
  const task = graph.get(id);
  if (task.state === 'done') return { refused: `${id} is done already.` };
  const work = {
    task: id,
    commit,
    head: state.head.commit,
    baseRef: state.base.ref,
    earlyBases: task.earlyBases ?? [],
    message: taskCommitMessage(state.id, task, { subject: '{title}' }),
  };
  const change = await activities(`${id}: copy your commit`).squashCommits(epic.job('barrier'), work);
  if (!change) {
    graph.update(task, foundOnBranch(commit));
    epic.record({ type: 'task_changed', task: id, change: 'done', by: 'person' });
    return { note: `${epicBranch(state.id)} holds that commit already.` };
  }

  let outcome: CommandResult = {};
  const hint = `Rebase it on ${epicBranch(state.id)}, make it green there, and send it again.`;
  const refuse = (_: unknown, { reason }: { reason: string }): void =>
    void (outcome = { refused: `Your commit did not land. ${reason}`, hint });
  if (!state.drawn) epic.apply(waveStarted);
  const wave = [{ ...change, task: id, order: 0, flags: [] }];
  while (!(await reconcile(epic, await stackAndGate(epic, state.head, wave), refuse)));
  return outcome;
}

/** Gates the tree that the merge would give the base. Only a person's merge then moves the base. */
async function prepareMerge(
  epic: Epic,
  { base, partial }: { base: string; partial?: boolean },
): Promise<CommandResult> {
  const { state } = epic;
  const merged = await (base === state.base.commit ? undefined : mergeIn(epic, { base }));
  const hint = `Bring the base into the epic, with an agent to make it fit: fleet sync ${state.id}`;
  const conflicts = merged ? [...merged.conflicts, ...merged.staleLockfiles] : [];
  if (conflicts.length > 0)
    return { refused: `The base has moved, and conflicts in: ${conflicts.slice(0, 20).join(', ')}`, hint };

  const revision = merged?.revision ?? state.head;
  const red = (await waveGate(epic, revision, 'merge', { userCommit: base })) ?? (await coldGate(epic, revision, base));
  if (red) return { refused: `Merged with the base as it is now, the epic is red. ${red.reason}`, hint };
  const merge = { ...revision, head: state.head.commit, rewritten: !!(merged?.rewritten || state.base.rewritten) };
  return (partial ? await runPartialGate(epic) : whyNotSignedOff(epic)) ?? { merge };
}

function whyNotSignedOff(epic: Epic): Refusal | undefined {
  const { state } = epic;
  const now = statusOf(epic);
  // A commit that was adopted just now needs no sign-off where no model judges the epic.
  const isProven =
    state.policy.reviewers.length === 0 && !state.policy.verifier && state.checks.every(({ now }) => now === 'green');
  const unsigned = epic.isBuilt && !state.pause && isProven;
  if (now.state === 'awaiting_merge' || unsigned) return undefined;
  return { refused: `${state.id} has changed, and is ${now.state}.`, hint: `fleet wait ${state.id}` };
}
