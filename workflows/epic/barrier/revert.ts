// Takes a landed task out again. The branch only moves forward, so that is a new commit, gated like any other.
import { commitMessage, signoffOf } from '../../../lib/domain/attempt/commit-message.ts';
import type { CommandResult } from '../../../lib/domain/commands.ts';
import { epicBranch } from '../../../lib/domain/ids.ts';
import type { Task } from '../../../lib/domain/task/task.ts';
import { oneLine } from '../../../lib/text/format.ts';
import { activities } from '../../shared/activities.ts';
import type { BarrierContext } from './context.ts';
import { publish } from './publish.ts';
import { waveGate } from './wave-gate.ts';

export async function revert(epic: BarrierContext, task: Task): Promise<CommandResult> {
  const { state } = epic;
  const { id, title, commit } = task;
  if (!commit) return { refused: `${id} has no commit on the branch.`, hint: `See what has: fleet status ${state.id}` };
  // It was only marked done at a commit that the branch had, which may be another task's or a part of its work.
  if (task.wave === null) {
    return {
      refused: `Fleet did not land ${id}, so it cannot tell which commits are its work.`,
      hint: `Revert them on ${epicBranch(state.id)} yourself. Fleet gates your commit and goes on from it.`,
    };
  }
  const trailers = { 'Fleet-Epic': state.id, 'Fleet-Reverts': id, ...signoffOf(state.policy.commits) };
  const message = commitMessage(`Revert "${title}"`, trailers, `This reverts commit ${commit}.`);
  const request = { commit, head: state.head.commit, message };
  const { revision, conflicts } = await activities(`${id}: revert`).revertCommit(epic.job('barrier'), request);

  const dependents = describeDependents(epic, task);
  const refuse = (why: string, first: string): CommandResult => ({
    refused: [`${id} was not reverted, and nothing has moved.`, ...dependents, why].join(' '),
    hint: `First ${first}, or have an agent take it out: fleet amend ${state.id} TEXT`,
  });
  if (conflicts.length > 0)
    return refuse(`Later work conflicts with that, in: ${conflicts.slice(0, 20).join(', ')}`, 'revert that work');
  const red = await waveGate(epic, revision, 'revert', { task: id });
  if (red) {
    const first = red.gate === 'check' ? 'drop that check' : 'revert what builds on it';
    return refuse(`Without it the branch is red. ${red.reason}`, first);
  }
  if (!(await publish(epic, { to: revision, landed: [], reverted: id }))) return revert(epic, task);
  return { note: dependents.join(' ') || undefined };
}

function describeDependents({ graph }: BarrierContext, task: Task): string[] {
  const dependents = graph.dependentsOf(task).filter(({ state }) => state !== 'dropped');
  const named = (words: string, tasks: Task[]): string[] =>
    tasks.length > 0 ? [`${words}: ${oneLine(tasks.map(({ id }) => id).join(', '), 500)}.`] : [];
  return [
    ...named(
      'Landed tasks that need it',
      dependents.filter(({ state }) => state === 'done'),
    ),
    ...named(
      'Open tasks that need it',
      dependents.filter(({ state }) => state !== 'done'),
    ),
  ];
}
