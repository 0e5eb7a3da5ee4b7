// Merges the base into the epic. It is gated like a wave, but no scope limits it.
import type { Merged } from '../../activities/branch.ts';
import type { Outcome } from '../../lib/core/commands.ts';
import { commitMessage } from '../../lib/core/commit-message.ts';
import { epicBranch, refName } from '../../lib/core/ids.ts';
import { atHome } from '../shared/effects.ts';
import { advance } from './branch.ts';
import type { Epic } from './epic.ts';
import { waveGate } from './wave-gate.ts';

function messageOf({ state }: Epic): string {
  return commitMessage(`Merge ${refName(state.base.ref)} into ${epicBranch(state.id)}`, { 'Fleet-Epic': state.id });
}

export function mergeBase(epic: Epic, base: string): Promise<Merged> {
  const sides = { head: epic.state.head.commit, base, since: epic.state.base.commit };
  return atHome('Merge the base').merge(epic.job('barrier'), sides, messageOf(epic));
}

export async function sync(epic: Epic, base: string): Promise<Outcome> {
  const { state } = epic;
  if (base === state.base.commit) return { note: 'The epic already holds all of the base.' };
  const first = await mergeBase(epic, base);
  const job = { ...epic.newJob('sync'), userCommit: base };
  const conversation = epic.conversation('worker', state.policy.worker, job);
  const refuse = (why: string): Outcome => ({
    refused: `The base could not be merged in, and nothing has moved. ${why}`,
    hint: `You can merge it into ${epicBranch(state.id)} yourself. Fleet gates your commit and goes on from it.`,
  });

  let merged = first;
  for (let turns = 0; ; turns++) {
    const { conflicts } = merged;
    const failure =
      conflicts.length > 0 ? undefined : (await waveGate(epic, merged.revision, 'sync', { userCommit: base }))?.reason;
    if (conflicts.length === 0 && !failure) break;
    if (turns === state.policy.attempts) return refuse(failure ?? `Conflicts are left in: ${conflicts.join(', ')}`);

    const brief = {
      kind: 'resolve' as const,
      goal: state.goal,
      ours: state.head.commit,
      theirs: base,
      conflicts,
      failure,
    };
    const turn = await conversation.turn({ brief, base: first.revision.commit, commitMessage: 'Resolve the merge' });
    conversation.thread.briefed = false;
    if (turn.kind === 'failed') return refuse(turn.reason);
    if (turn.unstored) return refuse(turn.unstored);
    if (turn.marker?.kind === 'blocked') return refuse(`The agent is blocked: ${turn.marker.why}`);
    const { tree } = conversation.thread.edits ?? first.revision;
    merged = await atHome('Commit the resolved merge').resolve(job, first, tree, messageOf(epic));
  }

  const moved = await advance(epic, merged.revision, 'the merged base', () => {
    epic.set({ base: { ...state.base, commit: base, rewritten: state.base.rewritten || first.rewritten } });
    epic.record({ type: 'base_synced', base, commit: merged.revision.commit });
  });
  return moved ? {} : sync(epic, base);
}
