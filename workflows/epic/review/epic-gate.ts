// The epic gate: the head must be green in a fresh copy, and then every reviewer reads the whole diff at that commit.
// Anything but a clear yes from each is a no.
import { MAX_GENERATIONS, type Vote } from '../../../lib/domain/epic/reviews.ts';
import { goalContextOf, isSignoffConcluded, objectionsOf, votesOf } from '../../../lib/domain/epic/state.ts';
import {
  fixRoundStarted,
  objectionAnswered,
  signoffConcluded,
  signoffStarted,
  voted,
} from '../../../lib/domain/epic/transitions.ts';
import type { Red } from '../../../lib/domain/policy.ts';
import { type DiffPart, outline } from '../../../lib/domain/prompt-input.ts';
import { activities } from '../../shared/activities.ts';
import { awaitAll } from '../../shared/child-run.ts';
import { flagChangedExpectations } from './base-tests.ts';
import type { ReviewContext } from './context.ts';
import { addFixUp } from './wave-review.ts';

/** What the epic gate needs of the barrier. */
export interface HeadGates {
  adoptUserCommits(): Promise<void>;
  runInFreshCopy(): Promise<Red | undefined>;
}

export const needsSignoff = ({ state }: ReviewContext): boolean => !state.pause && !isSignoffConcluded(state);

export async function runEpicGate(epic: ReviewContext, gates: HeadGates): Promise<void> {
  const { state } = epic;
  await gates.adoptUserCommits();
  epic.apply(signoffStarted);
  const red = await gates.runInFreshCopy();
  if (red) epic.apply(voted, await redInFreshCopy(epic, red));
  else {
    await flagChangedExpectations(epic);
    await collectVotes(epic);
  }
  const tasks = state.fixRounds < state.policy.fixRounds ? answerObjections(epic) : [];
  if (tasks.length === 0) return epic.apply(signoffConcluded);
  epic.apply(fixRoundStarted);
  epic.record({ type: 'fix_round', round: state.fixRounds, tasks });
}

/** Reviewers who have already said yes to this commit are not asked again. */
async function collectVotes(epic: ReviewContext): Promise<void> {
  const { policy, base, head } = epic.state;
  const pending = policy.reviewers.filter((name) => !votesOf(epic.state).some(({ reviewer }) => reviewer === name));
  if (pending.length === 0) return;
  const range = { from: base.commit, to: head.commit };
  const parts = await activities('Prepare the whole diff').prepareDiff(epic.job('signoff'), range);
  await awaitAll(pending.map(async (name) => epic.apply(voted, await vote(epic, name, head.commit, parts))));
}

/** It stands among the votes, so that it is answered like any other no. */
async function redInFreshCopy(epic: ReviewContext, { reason }: Red): Promise<Vote> {
  const spec = await activities('Write the spec of the fix-up').writeColdFixUp(epic.job('signoff'), reason);
  return { reviewer: 'a fresh copy', approve: false, reason, spec, title: 'Make the checks pass in a fresh clone' };
}

/** Turns each no that has a reason into a fix-up. @returns Their ids. */
export function answerObjections(epic: ReviewContext): string[] {
  return objectionsOf(epic.state).flatMap(({ reviewer, title = `Answer ${reviewer}`, spec }) => {
    if (!spec) return [];
    // Reviewers often object to the same thing. One after another, the second fix-up finds it mended.
    const task = addFixUp(epic, { title, spec, scope: ['**'] }, MAX_GENERATIONS - 1);
    epic.apply(objectionAnswered, reviewer, task);
    return task;
  });
}

async function vote(epic: ReviewContext, reviewer: string, commit: string, parts: DiffPart[]): Promise<Vote> {
  const { state, graph } = epic;
  const replies = state.replies.map(({ reviewer, task }) => {
    const { spec, commit, noChange, state } = graph.get(task);
    return { reviewer, spec, commit, noChange, state };
  });
  const about = { ...goalContextOf(state), graph: graph.tasks.map(outline), base: state.base.commit, replies };
  let last: Omit<Vote, 'reviewer'> = { approve: false, reason: 'It was given nothing to read.' };
  for (const part of parts) {
    const promptInput = { kind: 'signoff' as const, ...about, part };
    const answer = await epic
      .conversation('reviewer', reviewer, epic.newJob('signoff'))
      .consult(promptInput, commit, (message) => activities(`Read the vote of ${reviewer}`).parseVote(message));
    last = answer.ok ? answer.value : { approve: false, reason: `No vote: ${answer.error}` };
    if (!last.approve) break;
  }
  epic.record({ type: 'signoff', reviewer, commit, approve: last.approve, reason: last.reason });
  return { reviewer, ...last };
}
