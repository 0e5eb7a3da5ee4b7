// The epic gate: every reviewer reads the whole diff at one commit. Anything but a clear yes from each is a no.
import { type DiffPart, outline } from '../../lib/core/brief.ts';
import type { Vote } from '../../lib/core/reviews.ts';
import { atHome } from '../shared/effects.ts';
import { together } from '../shared/errand.ts';
import { catchUp } from './branch.ts';
import type { Epic } from './epic.ts';
import type { Signoff } from './state.ts';

export function needsSignoff({ state }: Epic): boolean {
  return !state.pause && !(state.signoff?.commit === state.head.commit && state.signoff.concluded);
}

export function objections({ state }: Epic): Vote[] {
  const votes = state.signoff?.commit === state.head.commit ? state.signoff.votes : [];
  return votes.filter(({ approve }) => !approve);
}

/** Reviewers who have already said yes to this commit are not asked again. */
export async function epicGate(epic: Epic): Promise<void> {
  const { state } = epic;
  if (!needsSignoff(epic)) return;
  await epic.guard(async () => {
    await catchUp(epic);
    const { commit } = state.head;
    const votes = state.signoff?.commit === commit ? state.signoff.votes.filter(({ approve }) => approve) : [];
    const signoff: Signoff = { commit, votes, concluded: false };
    epic.set({ signoff });

    const pending = state.policy.reviewers.filter((name) => !votes.some(({ reviewer }) => reviewer === name));
    if (pending.length > 0) {
      const parts = await atHome('Prepare the whole diff').diffParts(epic.job('signoff'), [
        { from: state.base.commit, to: commit },
      ]);
      await together(pending.map(async (reviewer) => votes.push(await vote(epic, reviewer, commit, parts))));
    }
    signoff.concluded = true;
  });
}

async function vote(epic: Epic, reviewer: string, commit: string, parts: DiffPart[]): Promise<Vote> {
  const { goal, framing, tasks, base } = epic.state;
  let last: Omit<Vote, 'reviewer'> = { approve: false, reason: 'It was given nothing to read.' };
  for (const part of parts) {
    const brief = { kind: 'signoff' as const, goal, framing, board: tasks.map(outline), base: base.commit, part };
    const answer = await epic
      .conversation('reviewer', reviewer, epic.newJob('signoff'))
      .consult(brief, commit, (message) => atHome(`Read the vote of ${reviewer}`).readVote(message));
    last = answer.ok ? answer.value : { approve: false, reason: `No vote: ${answer.error}` };
    if (!last.approve) break;
  }
  epic.record({ type: 'signoff', reviewer, commit, approve: last.approve, reason: last.reason });
  return { reviewer, ...last };
}
