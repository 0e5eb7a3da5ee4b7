// Reviewers read what has landed. A finding is confirmed by its repro, or else by a majority of them.
import { type Finding, isConfirmed, judgesOf, mergeFindings, type Raised } from '../../../lib/domain/epic/reviews.ts';
import type { DiffPart } from '../../../lib/domain/prompt-input.ts';
import type { ChildResult, ReviewInput } from '../../contract.ts';
import { activities, signed } from '../../shared/activities.ts';
import { awaitAll, ChildRun } from '../../shared/child-run.ts';
import { Conversation } from '../../shared/conversation.ts';
import { confirmFindings } from './findings.ts';

export async function review(payload: ReviewInput | null): Promise<ChildResult> {
  const input = signed(payload);
  const { job, base: head, goalContext, landed, pending } = input;
  const commits = landed.map(({ commit }) => commit);
  const base = `${commits[0]}^`;
  const { reviewers } = input.policy;
  const childRun = new ChildRun(input);
  const errors: string[] = [];

  async function read(reviewer: string, parts: DiffPart[]): Promise<{ reviewer: string; findings: Finding[] }> {
    const findings: Finding[] = [];
    for (const part of parts) {
      const conversation = new Conversation(childRun.conversationOptions(reviewer, `${reviewer}/part-${part.number}`));
      const answer = await conversation.consult(
        { kind: 'review', ...goalContext, base, landed, pending, part },
        head,
        (message) => activities(`Read the findings of ${reviewer}`).parseFindings(message),
      );
      if (answer.ok) findings.push(...answer.value.findings);
      else errors.push(`${reviewer}: ${answer.error}`);
    }
    return { reviewer, findings };
  }

  async function confirms(judge: string, { finding }: Raised, number: number): Promise<boolean> {
    const conversation = new Conversation(childRun.conversationOptions(judge, `${judge}/finding-${number}`));
    const named = landed.filter(({ task }) => task === finding.task);
    const cited = named.length > 0 ? named : landed;
    const answer = await conversation.consult(
      { kind: 'confirm', ...goalContext, base, finding, cited, pending },
      head,
      (message) => activities(`Read the judgement of ${judge}`).parseJudgement(message),
    );
    if (!answer.ok) errors.push(`${judge}: ${answer.error}`);
    return answer.ok && answer.value.confirmed;
  }

  return childRun.run(async () => {
    const range = { from: base, to: commits.at(-1) ?? head, only: commits };
    const parts = await activities('Prepare the diff').prepareDiff(job, range);
    const raised = mergeFindings(await awaitAll(reviewers.map((reviewer) => read(reviewer, parts))));

    const findings = raised.map(({ finding }) => finding);
    const confirmed = await confirmFindings(findings, { job, commit: head }, async (index) => {
      const each = raised[index] as Raised;
      const votes = await awaitAll(judgesOf(each, reviewers).map((judge) => confirms(judge, each, index + 1)));
      return isConfirmed(votes.filter(Boolean).length, reviewers);
    });
    return { kind: 'reviewed', found: raised.length, confirmed, errors };
  });
}
