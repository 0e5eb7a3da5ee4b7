// The epic gate: the head must be green in a fresh copy, and then every reviewer reads the whole diff at that commit.
// Anything but a clear yes from each is a no.
import { type DiffPart, outline } from '../../../lib/domain/prompt-input.ts';
import type { Red } from '../../../lib/domain/policy.ts';
import { MAX_GENERATIONS, type Vote } from '../../../lib/domain/epic/reviews.ts';
import { supervisorActivities } from '../../shared/activities.ts';
import { allSettledThenAll } from '../../shared/child-run.ts';
import { flagChangedExpectations } from './base-tests.ts';
import { adoptUserCommits } from '../barrier/publish.ts';
import type { Epic } from '../epic.ts';
import { addFixUp } from './wave-review.ts';
import { goalContextOf, type Signoff } from '../state.ts';
import { coldGate } from '../barrier/wave-gate.ts';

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
    await adoptUserCommits(epic);
    const { commit } = state.head;
    const votes = state.signoff?.commit === commit ? state.signoff.votes.filter(({ approve }) => approve) : [];
    const signoff: Signoff = { commit, votes, concluded: false };
    epic.set({ signoff });

    const pending = state.policy.reviewers.filter((name) => !votes.some(({ reviewer }) => reviewer === name));
    const red = await coldGate(epic, state.head);
    if (red) votes.push(await redInFreshCopy(red));
    else await flagChangedExpectations(epic);
    if (!red && pending.length > 0) {
      const parts = await supervisorActivities('Prepare the whole diff').prepareDiff(epic.job('signoff'), {
        from: state.base.commit,
        to: commit,
      });
      await allSettledThenAll(pending.map(async (reviewer) => votes.push(await vote(epic, reviewer, commit, parts))));
    }
    const tasks = state.fixRounds < state.policy.fixRounds ? answerObjections(epic) : [];
    if (tasks.length > 0) epic.record({ type: 'fix_round', round: ++state.fixRounds, tasks });
    else signoff.concluded = true;
  });
}

/** It stands among the votes, so that it is answered like any other no. */
async function redInFreshCopy({ reason }: Red): Promise<Vote> {
  const spec = await supervisorActivities('Write the spec of the fix-up').writeColdFixUp(reason);
  return { reviewer: 'a fresh copy', approve: false, reason, spec, title: 'Make the checks pass in a fresh clone' };
}

/** Turns each no that has a reason into a fix-up. @returns Their ids. */
export function answerObjections(epic: Epic): string[] {
  return objections(epic).flatMap(({ reviewer, title = `Answer ${reviewer}`, spec }) => {
    if (!spec) return [];
    // Reviewers often object to the same thing. One after another, the second fix-up finds it mended.
    const task = addFixUp(epic, { title, spec, scope: ['**'] }, MAX_GENERATIONS - 1);
    epic.state.replies.push({ reviewer, task });
    return task;
  });
}

async function vote(epic: Epic, reviewer: string, commit: string, parts: DiffPart[]): Promise<Vote> {
  const { state, graph } = epic;
  const replies = state.replies.map(({ reviewer, task }) => {
    const { spec, commit, noChange, state } = graph.get(task);
    return { reviewer, spec, commit, noChange, state };
  });
  const about = { ...goalContextOf(state), graph: state.tasks.map(outline), base: state.base.commit, replies };
  let last: Omit<Vote, 'reviewer'> = { approve: false, reason: 'It was given nothing to read.' };
  for (const part of parts) {
    const promptInput = { kind: 'signoff' as const, ...about, part };
    const answer = await epic
      .conversation('reviewer', reviewer, epic.newJob('signoff'))
      .consult(promptInput, commit, (message) =>
        supervisorActivities(`Read the vote of ${reviewer}`).parseVote(message),
      );
    last = answer.ok ? answer.value : { approve: false, reason: `No vote: ${answer.error}` };
    if (!last.approve) break;
  }
  epic.record({ type: 'signoff', reviewer, commit, approve: last.approve, reason: last.reason });
  return { reviewer, ...last };
}
