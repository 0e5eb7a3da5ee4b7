// The epic branch. It moves only here, only forward, and only to a commit that has passed the wave gate.
import { CancellationScope, condition } from '@temporalio/workflow';
import { epicBranch, type Revision, shortCommit } from '../../lib/core/ids.ts';
import { oneLine } from '../../lib/core/text.ts';
import { atHome, faultOf, halt } from '../shared/effects.ts';
import type { Epic } from './epic.ts';
import { waveGate } from './wave-gate.ts';

/**
 * Publishes a green commit, and calls `published` in the same breath. After a fault it tries this same commit again:
 * the branch may have moved all the same, and stacking the changes anew would land them twice.
 * @returns False if the branch had a person's commits, which are now the head.
 */
export async function advance(epic: Epic, to: Revision, what: string, published: () => void): Promise<boolean> {
  const { state } = epic;
  const branch = epicBranch(state.id);
  for (;;) {
    const result = await CancellationScope.nonCancellable(() =>
      atHome(`Publish ${oneLine(what, 120)} (${shortCommit(to.commit)})`).publish(
        epic.job('barrier'),
        branch,
        state.head.commit,
        to.commit,
      ),
    ).then((strayed) => ({ strayed }), faultOf);

    if ('strayed' in result) {
      if (result.strayed) await adopt(epic, result.strayed);
      else {
        epic.set({ head: to });
        published();
      }
      return !result.strayed;
    }
    epic.pause({ ...result, by: 'fleet' });
    epic.stuck = true;
    const refused = `${result.reason} The epic has paused, and does what you asked after: fleet resume ${state.id}`;
    for (const { id } of state.requests) epic.answer(id, { refused, hint: result.hint });
    await condition(() => !state.pause);
    epic.stuck = false;
  }
}

/** Looks for commits that a person put on the branch while Fleet had nothing to publish. */
export async function catchUp(epic: Epic): Promise<void> {
  const { id, head } = epic.state;
  const strayed = await atHome('Check the branch').strayed(epic.job('barrier'), epicBranch(id), head.commit);
  if (strayed) await adopt(epic, strayed);
}

async function adopt(epic: Epic, { tip, ahead }: { tip: string; ahead: boolean }): Promise<void> {
  const { id, head } = epic.state;
  const branch = epicBranch(id);
  const putBack = `git branch mine ${tip} && git branch -f ${branch} ${head.commit}`;
  if (!ahead) {
    throw halt({
      reason: `${branch} was rewritten, and Fleet only moves it forward.`,
      hint: `Keep yours and put it back: ${putBack}`,
    });
  }
  const revision = await atHome('Copy your commits').fetch(epic.job('barrier'), tip);
  const red = await waveGate(epic, revision, 'adopt', { userCommit: tip });
  if (red) {
    throw halt({
      reason: `Your commit ${shortCommit(tip)} on ${branch} is red. ${red.reason}`,
      hint: `Commit a fix there, or keep yours and put the branch back: ${putBack}`,
    });
  }
  epic.set({ head: revision });
  epic.record({ type: 'branch_adopted', commit: tip });
}
