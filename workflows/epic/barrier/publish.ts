// The epic branch. It moves only here, only forward, and only to a commit that has passed the wave gate.
import { CancellationScope, condition } from '@temporalio/workflow';
import { epicBranch, shortCommit } from '../../../lib/domain/ids.ts';
import { MAX_GENERATIONS } from '../../../lib/domain/epic/reviews.ts';
import { noRetries } from '../../../lib/domain/task/task.ts';
import { oneLine } from '../../../lib/text/format.ts';
import { supervisorActivities, faultOf, needsUser } from '../../shared/activities.ts';
import type { Epic } from '../epic.ts';
import type { StackEntry, Publication } from '../state.ts';
import { waveGate } from './wave-gate.ts';

/**
 * Publishes a green commit, and records what it brings in the same breath. After a fault it tries this commit again:
 * the branch may have moved all the same, and stacking the changes anew would land them twice.
 * @returns False if the branch had a person's commits, which are now the head.
 */
export async function advance(epic: Epic, publication: Publication): Promise<boolean> {
  const { state } = epic;
  const { to, landed, base } = publication;
  const branch = epicBranch(state.id);
  const what = base ? 'the merged base' : landed.map(({ candidate }) => candidate.task).join(', ');
  state.publishing = publication;
  for (;;) {
    const result = await CancellationScope.nonCancellable(() =>
      supervisorActivities(`Publish ${oneLine(what, 120)} (${shortCommit(to.commit)})`).publishBranch(
        epic.job('barrier'),
        branch,
        state.head.commit,
        to.commit,
      ),
    ).then((moved) => ({ moved }), faultOf);

    if ('moved' in result) {
      state.publishing = undefined;
      if (result.moved) await adopt(epic, result.moved);
      else published(epic, publication);
      return !result.moved;
    }
    epic.pause({ ...result, by: 'fleet' });
    epic.stuck = true;
    const refused = `${result.reason} The epic has paused, and does what you asked after: fleet resume ${state.id}`;
    for (const { id } of state.requests) epic.answer(id, { refused, hint: result.hint });
    await condition(() => !state.pause);
    epic.stuck = false;
  }
}

function published(epic: Epic, { to, landed, base, flags = [] }: Publication): void {
  epic.set({ head: to });
  for (const link of landed) markDone(epic, link);
  if (!base) return;
  epic.set({ base, pendingSync: undefined, flags: [...epic.state.flags, ...flags] });
  epic.record({ type: 'base_synced', base: base.commit, commit: to.commit });
}

function markDone(epic: Epic, { candidate, revision: { commit } }: StackEntry): void {
  const { state, graph } = epic;
  const task = graph.get(candidate.task);
  const { id, title, spec, generation = 0 } = task;
  const { wave } = state;
  const flags = [...(task.flags ?? []), ...candidate.flags];
  epic.dequeue(id);
  graph.update(task, {
    state: 'done',
    commit,
    wave,
    flags,
    reason: '',
    retryCounts: noRetries(),
    lastFailure: undefined,
  });
  epic.record({ type: 'task_landed', task: id, commit, wave });
  if (state.policy.reviewers.length > 0 && generation < MAX_GENERATIONS) {
    state.unreviewed.push({ task: id, title, commit, spec, generation });
  }
}

/** Looks for commits that a person put on the branch while Fleet had nothing to publish. */
export async function adoptUserCommits(epic: Epic): Promise<void> {
  const { id, head } = epic.state;
  const moved = await supervisorActivities('Check the branch').checkBranchMoved(
    epic.job('barrier'),
    epicBranch(id),
    head.commit,
  );
  if (moved) await adopt(epic, moved);
}

async function adopt(epic: Epic, { tip, ahead }: { tip: string; ahead: boolean }): Promise<void> {
  const { id, head } = epic.state;
  const branch = epicBranch(id);
  const putBack = `git branch mine ${tip} && git branch -f ${branch} ${head.commit}`;
  if (!ahead) {
    throw needsUser({
      reason: `${branch} was rewritten, and Fleet only moves it forward.`,
      hint: `Keep yours and put it back: ${putBack}`,
    });
  }
  const revision = await supervisorActivities('Copy your commits').fetchCommit(epic.job('barrier'), tip);
  // It holds agents' work too, so its setup gets no more network than theirs.
  const red = await waveGate(epic, revision, 'adopt');
  if (red) {
    throw needsUser({
      reason: `Your commit ${shortCommit(tip)} on ${branch} is red. ${red.reason}`,
      hint: `Commit a fix there, or keep yours and put the branch back: ${putBack}`,
    });
  }
  epic.set({ head: revision });
  epic.record({ type: 'branch_adopted', commit: tip });
}
