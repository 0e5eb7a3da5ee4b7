// Before the sign-off, the verifier builds the product and uses it as the goal's user would.
import { judgesFor } from '../../../lib/domain/attempt/agent-choice.ts';
import type { Finding, Vote } from '../../../lib/domain/epic/reviews.ts';
import { goalContextOf } from '../../../lib/domain/epic/state.ts';
import type { PromptInput } from '../../../lib/domain/prompt-input.ts';
import { activities } from '../../shared/activities.ts';
import type { ReviewContext } from './context.ts';
import { confirmFindings } from './findings.ts';

/** Its name among the votes, where the same agent may also sign off. */
export const verifierName = (agent: string): string => `${agent} (verifier)`;

/** @returns A no for each confirmed finding, or one yes. No answer is a no. */
export async function verify(
  epic: ReviewContext,
  agent: string,
  promptInput: PromptInput & { kind: 'verify' },
): Promise<Vote[]> {
  const { commit } = epic.state.head;
  const job = epic.newJob('verify');
  const vote = { reviewer: verifierName(agent), evidence: `${job.folder}/evidence` };
  const answer = await epic
    .conversation('reviewer', agent, job)
    .consult(promptInput, commit, (message) => activities('Read the findings of the verifier').parseFindings(message));
  if (!answer.ok) return [{ ...vote, approve: false, reason: `No answer: ${answer.error}` }];

  const { findings, summary } = answer.value;
  const confirmed = await confirmFindings(findings, { job, commit }, (index) =>
    isConfirmed(epic, agent, findings[index] as Finding, commit),
  );
  epic.record({ type: 'verified', agent, commit, found: findings.length, confirmed: confirmed.length, summary });
  if (confirmed.length === 0) return [{ ...vote, approve: true, reason: summary }];
  return confirmed.map(({ title, spec, repro }) => ({
    ...{ ...vote, approve: false, reason: title },
    ...{ title: `fix: ${title}`, spec, check: repro },
  }));
}

/** A reviewer judges it, or else the verifier in a new session. It stands unless the judge says that it does not hold. */
async function isConfirmed(epic: ReviewContext, verifier: string, finding: Finding, commit: string): Promise<boolean> {
  const { state } = epic;
  const [judge = verifier] = judgesFor(state.policy, verifier);
  const about = { ...goalContextOf(state), base: state.base.commit, finding, cited: [], pending: [] };
  const answer = await epic
    .conversation('reviewer', judge, epic.newJob('verify'))
    .consult({ kind: 'confirm', ...about }, commit, (message) =>
      activities(`Read the judgement of ${judge}`).parseJudgement(message),
    );
  return !answer.ok || answer.value.confirmed;
}
