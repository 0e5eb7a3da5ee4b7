import { CancellationScope, condition } from '@temporalio/workflow';
import type { Amendment, AmendmentProposal } from '../../../lib/domain/epic/amendment.ts';
import { goalContextOf, grantedBy } from '../../../lib/domain/epic/state.ts';
import { amendmentChanged } from '../../../lib/domain/epic/transitions.ts';
import type { Job } from '../../../lib/domain/job.ts';
import { outline } from '../../../lib/domain/prompt-input.ts';
import { activities } from '../../shared/activities.ts';
import { architectFor, valueOf } from './architect.ts';
import type { PlanningContext } from './context.ts';

/** The architect works out what the amendment touches. Nothing changes until a person approves that. */
export async function proposeAmendment(epic: PlanningContext): Promise<void> {
  const { state } = epic;
  const { amendment } = state;
  if (!amendment) return;
  // Nothing lands while the architect works, so it is stopped when the person withdraws the amendment.
  const job = epic.newJob('amend');
  let isDone = false;
  const isOutdated = (): boolean => state.amendment !== amendment;
  const stopped = CancellationScope.nonCancellable(async () => {
    await condition(() => isDone || isOutdated());
    if (!isDone) await activities('Stop the architect').stopJob(job);
  });
  try {
    const proposal = await consult(epic, job, amendment);
    if (!isOutdated()) epic.apply(amendmentChanged, { ...amendment, proposal });
  } catch (error) {
    if (!isOutdated() || CancellationScope.current().consideredCancelled) throw error;
  } finally {
    isDone = true;
    await stopped;
  }
}

async function consult(epic: PlanningContext, job: Job, amendment: Amendment): Promise<AmendmentProposal> {
  const { state } = epic;
  const { policy } = state;
  const { tasks } = epic.graph;
  const { may_touch, max_files: maxFiles = policy.maxFiles } = grantedBy(state);
  const graph = tasks.filter((task) => task.state !== 'dropped').map((task) => ({ ...outline(task), spec: task.spec }));
  const grant = { maxFiles, agents: policy.agents.map(({ name }) => name) };
  const answer = await architectFor(epic, job).consult(
    { kind: 'amend', ...goalContextOf(state), amendment, graph, limits: { may_touch, maxFiles } },
    state.head.commit,
    (message) => activities('Check the proposal').parseProposal(message, grant, tasks.map(outline), state.checks),
  );
  const proposal = valueOf(epic, 'amend', answer);
  const framing = { max_files: grantedBy(state).max_files, ...proposal.framing };
  return { ...proposal, framing };
}
