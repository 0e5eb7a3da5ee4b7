// The epic branch. It moves only here, only forward, and only to a commit that has passed the wave gate.
import { CancellationScope, condition } from '@temporalio/workflow';
import type { Publication } from '../../../lib/domain/epic/state.ts';
import {
  barrierBlocked,
  changeLanded,
  headAdopted,
  paused,
  publishAbandoned,
  published,
  publishStarted,
  reviewNeeded,
} from '../../../lib/domain/epic/transitions.ts';
import { epicBranch, shortCommit } from '../../../lib/domain/ids.ts';
import { landed, reverted } from '../../../lib/domain/task/transitions.ts';
import { oneLine } from '../../../lib/text/format.ts';
import { activities, faultOf, needsUser } from '../../shared/activities.ts';
import type { BarrierContext } from './context.ts';
import { waveGate } from './wave-gate.ts';

/**
 * Publishes a green commit, and records what it brings in the same workflow task. After a fault it tries this commit again:
 * the branch may have moved all the same, and stacking the changes anew would land them twice.
 * @returns False if the branch had a person's commits, which are now the head.
 */
export async function publish(epic: BarrierContext, publication: Publication): Promise<boolean> {
  const { state } = epic;
  const { to } = publication;
  const branch = epicBranch(state.id);
  epic.apply(publishStarted, publication);
  for (;;) {
    const result = await CancellationScope.nonCancellable(() =>
      activities(`Publish ${oneLine(contentOf(publication), 120)} (${shortCommit(to.commit)})`).publishBranch(
        epic.job('barrier'),
        branch,
        state.head.commit,
        to.commit,
      ),
    ).then((moved) => ({ moved }), faultOf);

    if ('moved' in result) {
      if (!result.moved) recordPublication(epic, publication);
      else {
        epic.apply(publishAbandoned);
        await adopt(epic, result.moved);
      }
      return !result.moved;
    }
    epic.apply(paused, { ...result, by: 'fleet' });
    epic.apply(barrierBlocked, true);
    for (const { id, command } of state.requests) {
      // The merge itself is up to the person's command, which ends here.
      const isDeferred = command.type !== 'prepare_merge';
      const next = isDeferred ? 'and does what you asked after' : 'so try again after';
      const refused = `${result.reason} The epic has paused, ${next}: fleet resume ${state.id}`;
      epic.inbox.answer(id, { refused, hint: result.hint, isDeferred });
    }
    await condition(() => !state.pause);
    epic.apply(barrierBlocked, false);
  }
}

function contentOf({ landed, base, pushed, reverted }: Publication): string {
  if (reverted) return `the revert of ${reverted}`;
  if (pushed) return 'a push to the pull request';
  return base ? 'the merged base' : landed.map(({ change }) => change.task).join(', ');
}

function recordPublication(epic: BarrierContext, publication: Publication): void {
  const { to, base, pushed } = publication;
  const { wave } = epic.state;
  epic.apply(published, publication);
  for (const {
    change,
    revision: { commit },
  } of publication.landed) {
    const task = epic.graph.get(change.task);
    epic.apply(changeLanded, task.id);
    epic.graph.update(task, landed(task, commit, wave, change.flags));
    epic.record({ type: 'task_landed', task: task.id, commit, wave });
    epic.apply(reviewNeeded, task, commit);
  }
  if (base) epic.record({ type: 'base_synced', base: base.commit, commit: to.commit });
  if (pushed) epic.record({ type: 'push_adopted', pushed, commit: to.commit });
  if (publication.reverted) {
    epic.graph.update(epic.graph.get(publication.reverted), reverted(to.commit));
    epic.record({ type: 'task_reverted', task: publication.reverted, commit: to.commit });
  }
}

/** Looks for commits that a person put on the branch while Fleet had nothing to publish. */
export async function adoptUserCommits(epic: BarrierContext): Promise<void> {
  const { id, head } = epic.state;
  const moved = await activities('Check the branch').checkBranchMoved(epic.job('barrier'), epicBranch(id), head.commit);
  if (moved) await adopt(epic, moved);
}

async function adopt(epic: BarrierContext, { tip, ahead }: { tip: string; ahead: boolean }): Promise<void> {
  const { id, head } = epic.state;
  const branch = epicBranch(id);
  const putBack = `git branch mine ${tip} && git branch -f ${branch} ${head.commit}`;
  if (!ahead) {
    throw needsUser({
      reason: `${branch} was rewritten, and Fleet only moves it forward.`,
      hint: `Keep yours and put it back: ${putBack}`,
    });
  }
  const revision = await activities('Copy your commits').fetchCommit(epic.job('barrier'), tip);
  // It holds agents' work too, so its setup gets no more network than theirs.
  const red = await waveGate(epic, revision, 'adopt');
  if (red) {
    throw needsUser({
      reason: `Your commit ${shortCommit(tip)} on ${branch} is red. ${red.reason}`,
      hint: `Commit a fix there, or keep yours and put the branch back: ${putBack}`,
    });
  }
  epic.apply(headAdopted, revision);
  epic.record({ type: 'branch_adopted', commit: tip });
}
