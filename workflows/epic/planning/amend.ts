import { goalContextOf, grantedBy } from '../../../lib/domain/epic/state.ts';
import { amendmentChanged } from '../../../lib/domain/epic/transitions.ts';
import { outline } from '../../../lib/domain/prompt-input.ts';
import { activities } from '../../shared/activities.ts';
import { architectFor, valueOf } from './architect.ts';
import type { PlanningContext } from './context.ts';

/** The architect works out what the amendment touches. Nothing changes until a person approves that. */
export async function proposeAmendment(epic: PlanningContext): Promise<void> {
  const { state } = epic;
  const { amendment, policy } = state;
  if (!amendment) return;
  const { tasks } = epic.graph;
  const { may_touch, max_files: maxFiles = policy.maxFiles } = grantedBy(state);
  const graph = tasks.filter((task) => task.state !== 'dropped').map((task) => ({ ...outline(task), spec: task.spec }));
  const grant = { maxFiles, agents: policy.agents.map(({ name }) => name) };
  const answer = await architectFor(epic, 'amend').consult(
    { kind: 'amend', ...goalContextOf(state), amendment, graph, limits: { may_touch, maxFiles } },
    state.head.commit,
    (message) => activities('Check the proposal').parseProposal(message, grant, tasks.map(outline), state.checks),
  );
  // The person may have withdrawn it meanwhile.
  if (state.amendment !== amendment) return;
  const proposal = valueOf(epic, 'amend', answer);
  const framing = { max_files: grantedBy(state).max_files, ...proposal.framing };
  epic.apply(amendmentChanged, { ...amendment, proposal: { ...proposal, framing } });
}
