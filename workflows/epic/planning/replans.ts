// After a failure the architect may change the plan. The failed task waits for that; all others go on.
import { signatureOf } from '../../../lib/domain/attempt/failure-signature.ts';
import { MAX_REPLANS, type ReplanAction } from '../../../lib/domain/epic/reviews.ts';
import { goalContextOf } from '../../../lib/domain/epic/state.ts';
import { replanRequested, replansDropped, spent } from '../../../lib/domain/epic/transitions.ts';
import { outline, taskPromptInput } from '../../../lib/domain/prompt-input.ts';
import { replanProblem, revise } from '../../../lib/domain/task/replan.ts';
import { newTask, type Task } from '../../../lib/domain/task/task.ts';
import { escalated, needsReplaced, replanned, rewritten, split } from '../../../lib/domain/task/transitions.ts';
import type { ChildResult, ReplanInput } from '../../contract.ts';
import type { PlanningContext } from './context.ts';

/** Whether Fleet, and no person, made the task what it now is. */
const isOwnedByFleet = (task: Task): boolean =>
  !!task.escalatedFrom || (task.state === 'ready' && task.mode !== 'manual');

const originOf = ({ graph }: PlanningContext, task: Task): Task => graph.get(task.origin ?? task.id);

function mayReplan(epic: PlanningContext, task: Task): boolean {
  return !!epic.state.policy.architect && isOwnedByFleet(task) && (originOf(epic, task).replans ?? 0) < MAX_REPLANS;
}

/** @returns Whether the architect will look at it. */
export function proposeReplan(epic: PlanningContext, task: Task): boolean {
  if (mayReplan(epic, task)) epic.apply(replanRequested, task.id);
  return epic.state.replans.includes(task.id);
}

export function startReplan(epic: PlanningContext): void {
  const { state, graph } = epic;
  const { root, policy, children } = state;
  epic.apply(
    replansDropped,
    state.replans.filter((id) => !mayReplan(epic, graph.get(id))),
  );
  const [id] = state.replans;
  const busy = state.suspectsEnvironment || children.some(({ kind }) => kind === 'replan');
  if (!id || !policy.architect || !epic.mayStartWork || busy) return;

  const task = graph.get(id);
  const job = epic.newJob('replan');
  const about = {
    task: taskPromptInput(task, policy.maxFiles),
    escalated: !!task.escalatedFrom,
    graph: epic.graph.tasks.map(outline),
  };
  const input: ReplanInput = {
    ...{ root, epic: state.id, job, policy, base: state.head.commit, agent: policy.architect },
    promptInput: { kind: 'replan', ...goalContextOf(state), ...about },
  };
  epic.children.start(job.folder.replace('/', ':'), `Replan ${id}`, { kind: 'replan', task: id }, input);
}

export function handleReplanResult(epic: PlanningContext, id: string, { result, spend }: ChildResult): void {
  const { state, graph } = epic;
  epic.apply(spent, 'architect', spend);
  if (result.kind !== 'replanned') return;
  const task = graph.get(id);
  const origin = originOf(epic, task);
  graph.update(origin, replanned(origin));
  const overtaken = state.replans.includes(id) ? undefined : 'The task has changed meanwhile.';
  epic.apply(replansDropped, [id]);

  // The tasks may have changed while the architect worked.
  const error =
    overtaken ??
    result.error ??
    replanProblem(epic.graph.tasks.map(outline), isOwnedByFleet(task) ? id : undefined, result.actions);
  const signature = task.retryCounts.signature ?? signatureOf(task.lastFailure?.reason ?? id);
  if (!error) applyActions(epic, task, result.actions);
  epic.record({ type: 'replanned', task: id, actions: error ? 0 : result.actions.length, error });
  if (result.lesson) epic.record({ type: 'lesson_proposed', signature, text: result.lesson });
  if (!overtaken) leaveToPerson(epic, task, result.needsPerson);
}

/** Tells a person of a task that is still blocked, or that the architect says only they can help. */
function leaveToPerson(epic: PlanningContext, task: Task, why: string | undefined): void {
  const isBlocked = task.lastFailure?.kind === 'blocked' && task.state === 'spec_needed';
  if (!isBlocked && !(why && isOwnedByFleet(task))) return;
  const reason = [why && `The architect says that it needs a person: ${why}`, task.reason].filter(Boolean).join('\n');
  epic.graph.update(task, escalated(task, reason));
  epic.record({ type: 'task_escalated', task: task.id, reason });
}

function applyActions(epic: PlanningContext, failed: Task, actions: ReplanAction[]): void {
  const { graph } = epic;
  const changed = (task: string, change: string): void =>
    epic.record({ type: 'task_changed', task, change, by: 'architect' });
  const { added, needs } = revise(epic.graph.tasks.map(outline), actions);
  const lineage = { origin: failed.origin ?? failed.id, generation: failed.generation, specBy: 'architect' as const };

  for (const { id } of graph.add(added.map((draft) => newTask(draft, lineage)))) changed(id, 'added');
  for (const [id, list] of needs) graph.update(graph.get(id), needsReplaced(list));
  for (const action of actions.filter((each) => each.action === 'split')) {
    const task = graph.get(action.task);
    graph.update(
      task,
      split(
        task,
        action.into.map(({ id }) => id),
      ),
    );
    changed(task.id, 'split');
  }
  for (const action of actions.filter((each) => each.action === 'respec')) {
    const task = graph.get(action.task);
    graph.update(task, rewritten(task, action));
    changed(task.id, 'respecified');
  }
}
