// The epic gate. Every check must be green, and the head green in a fresh copy. Then the verifier uses the product, and
// every reviewer reads the whole diff. Anything but a clear yes is a no, and the first no spares the later steps.
import type { Refusal } from '../../../lib/domain/commands.ts';
import type { EpicCheck } from '../../../lib/domain/epic/checks.ts';
import { MAX_GENERATIONS, type Vote } from '../../../lib/domain/epic/reviews.ts';
import {
  goalContextOf,
  isSignoffConcluded,
  judgesPresentChecks,
  objectionsOf,
  votesOf,
} from '../../../lib/domain/epic/state.ts';
import {
  fixRoundStarted,
  objectionAnswered,
  signoffConcluded,
  signoffStarted,
  voted,
} from '../../../lib/domain/epic/transitions.ts';
import type { Red } from '../../../lib/domain/policy.ts';
import { type BranchContext, type DiffPart, outline } from '../../../lib/domain/prompt-input.ts';
import { isSettled } from '../../../lib/domain/task/task.ts';
import { oneLine } from '../../../lib/text/format.ts';
import { activities } from '../../shared/activities.ts';
import { awaitAll } from '../../shared/child-run.ts';
import { flagChangedExpectations } from './base-tests.ts';
import type { ReviewContext } from './context.ts';
import { verifierName, verify } from './verifier.ts';
import { addFixUp } from './wave-review.ts';

/** What the epic gate needs of the barrier. */
export interface HeadGates {
  /** Takes in a person's commits, on the branch and on the base. */
  catchUp(): Promise<void>;
  redChecks(): Promise<{ check: EpicCheck; failure: string }[]>;
  runInFreshCopy(): Promise<Red | undefined>;
}

export const needsSignoff = ({ state }: ReviewContext): boolean => !state.pause && !isSignoffConcluded(state);

export async function runEpicGate(epic: ReviewContext, gates: HeadGates): Promise<void> {
  const { state } = epic;
  await gates.catchUp();
  epic.apply(signoffStarted);
  // A person may reload the config or change a check meanwhile. Then the gate starts again, and this round asks no more.
  const isCurrent = (): boolean => !!state.signoff && judgesPresentChecks(state);
  const isUnopposed = (): boolean => isCurrent() && objectionsOf(state).length === 0;
  for (const { check, failure } of await gates.redChecks()) epic.apply(voted, await redCheck(epic, check, failure));
  const red = isUnopposed() && (await gates.runInFreshCopy());
  if (red) epic.apply(voted, await redInFreshCopy(epic, red));
  if (isUnopposed()) await askVerifier(epic);
  if (isUnopposed()) {
    await flagChangedExpectations(epic);
    await collectVotes(epic);
  }
  if (!isCurrent()) return;
  const tasks = state.fixRounds < state.policy.fixRounds ? answerObjections(epic) : [];
  if (tasks.length === 0) return epic.apply(signoffConcluded);
  epic.apply(fixRoundStarted);
  epic.record({ type: 'fix_round', round: state.fixRounds, tasks });
}

/** For what has landed so far. Checks that are not green yet do not count, and a no starts no fix-up. */
export async function runPartialGate(epic: ReviewContext): Promise<Refusal | undefined> {
  const { state } = epic;
  const fixUp = epic.graph.tasks.find((task) => task.specBy === 'review' && !task.fixes && !isSettled(task));
  if (fixUp) {
    return {
      refused: `What has landed has a known fault, and ${fixUp.id} has yet to mend it: ${fixUp.title}`,
      hint: `Wait for it, or: fleet task drop ${state.id} ${fixUp.id}`,
    };
  }
  epic.apply(signoffStarted, true);
  await askVerifier(epic);
  if (objectionsOf(state).length === 0) {
    await flagChangedExpectations(epic);
    await collectVotes(epic);
  }
  if (!state.signoff) return { refused: 'The config was reloaded meanwhile.', hint: 'Try again.' };
  const noes = objectionsOf(state).map(({ reviewer, reason }) => `${reviewer} says no: ${reason}`);
  return noes.length > 0 ? { refused: ['What has landed did not pass the epic gate.', ...noes].join('\n') } : undefined;
}

async function askVerifier(epic: ReviewContext): Promise<void> {
  const { verifier } = epic.state.policy;
  if (!verifier || votesOf(epic.state).some(({ reviewer }) => reviewer === verifierName(verifier))) return;
  for (const vote of await verify(epic, verifier, { kind: 'verify', ...aboutBranch(epic) })) epic.apply(voted, vote);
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
async function redCheck(epic: ReviewContext, { id, about, script }: EpicCheck, reason: string): Promise<Vote> {
  const spec = await activities('Write the spec of the fix-up').writeFixUp(epic.job('signoff'), 'red-check', {
    about,
    output: reason,
  });
  const fixUp = { spec, title: oneLine(`fix: ${about}`, 100), check: script, fixes: id };
  return { reviewer: `the check ${id}`, approve: false, reason, ...fixUp };
}

async function redInFreshCopy(epic: ReviewContext, { reason }: Red): Promise<Vote> {
  const spec = await activities('Write the spec of the fix-up').writeFixUp(epic.job('signoff'), 'cold', {
    output: reason,
  });
  return { reviewer: 'a fresh copy', approve: false, reason, spec, title: 'Make the checks pass in a fresh clone' };
}

/** Turns each no that has a reason into a fix-up. @returns Their ids. */
export function answerObjections(epic: ReviewContext): string[] {
  return objectionsOf(epic.state).flatMap(({ reviewer, title = `Answer ${reviewer}`, spec, check, fixes }) => {
    if (!spec) return [];
    // Reviewers often object to the same thing. One after another, the second fix-up finds it mended.
    const task = addFixUp(epic, { title, spec, check, fixes, scope: ['**'] }, MAX_GENERATIONS - 1);
    epic.apply(objectionAnswered, reviewer, task);
    return task;
  });
}

function aboutBranch({ state, graph }: ReviewContext): BranchContext {
  const replies = state.replies.map(({ reviewer, task }) => {
    const { spec, commit, noChange, state } = graph.get(task);
    return { reviewer, spec, commit, noChange, state };
  });
  const { partial } = state.signoff ?? {};
  return { ...goalContextOf(state), graph: graph.tasks.map(outline), base: state.base.commit, replies, partial };
}

async function vote(epic: ReviewContext, reviewer: string, commit: string, parts: DiffPart[]): Promise<Vote> {
  const about = aboutBranch(epic);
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
