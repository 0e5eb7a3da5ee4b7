// After a failure the architect may change the plan. The failed task waits for that; all others go on.
import { outline, taskPromptInput } from '../../../lib/domain/prompt-input.ts';
import { replanProblem, revise } from '../../../lib/domain/task/replan.ts';
import { MAX_REPLANS, type ReplanAction } from '../../../lib/domain/epic/reviews.ts';
import { signatureOf } from '../../../lib/domain/attempt/failure-signature.ts';
import { reinstated } from '../../../lib/domain/task/transitions.ts';
import { newTask, respecified, type Task } from '../../../lib/domain/task/task.ts';
import type { ChildResult, ReplanInput } from '../../contract.ts';
import type { Epic } from '../epic.ts';
import { goalContextOf } from '../state.ts';

/** Whether Fleet, and no person, made the task what it now is. */
const isFleets = (task: Task): boolean => !!task.escalatedFrom || (task.state === 'ready' && task.mode !== 'manual');

const originOf = ({ graph }: Epic, task: Task): Task => graph.get(task.origin ?? task.id);

function mayReplan(epic: Epic, task: Task): boolean {
  return !!epic.state.policy.architect && isFleets(task) && (originOf(epic, task).replans ?? 0) < MAX_REPLANS;
}

/** @returns Whether the architect will look at it. */
export function proposeReplan(epic: Epic, task: Task): boolean {
  const { replans } = epic.state;
  if (mayReplan(epic, task) && !replans.includes(task.id)) replans.push(task.id);
  return replans.includes(task.id);
}

export function startReplan(epic: Epic): void {
  const { state, graph } = epic;
  const { root, policy, children } = state;
  state.replans = state.replans.filter((id) => mayReplan(epic, graph.get(id)));
  const [id] = state.replans;
  const busy = state.suspectsEnvironment || children.some(({ kind }) => kind === 'replan');
  if (!id || !policy.architect || !epic.mayStartWork || busy) return;

  const task = graph.get(id);
  const job = epic.newJob('replan');
  const about = {
    task: taskPromptInput(task, policy.maxFiles),
    escalated: !!task.escalatedFrom,
    graph: state.tasks.map(outline),
  };
  const order: ReplanInput = {
    ...{ root, epic: state.id, job, policy, base: state.head.commit, agent: policy.architect },
    promptInput: { kind: 'replan', ...goalContextOf(state), ...about },
  };
  epic.childWorkflows.start(job.folder.replace('/', ':'), `Replan ${id}`, { kind: 'replan', task: id }, order);
}

export function replanEnded(epic: Epic, id: string, { result, spend }: ChildResult): void {
  const { state, graph } = epic;
  epic.spend('architect', spend);
  if (result.kind !== 'replanned') return;
  const task = graph.get(id);
  const origin = originOf(epic, task);
  graph.update(origin, { replans: (origin.replans ?? 0) + 1 });
  const overtaken = state.replans.includes(id) ? undefined : 'The task has changed meanwhile.';
  state.replans = state.replans.filter((other) => other !== id);

  // The board has moved on while the architect thought.
  const error =
    overtaken ??
    result.error ??
    replanProblem(state.tasks.map(outline), isFleets(task) ? id : undefined, result.actions);
  const signature = task.retryCounts.signature ?? signatureOf(task.lastFailure?.reason ?? id);
  if (!error) apply(epic, task, result.actions);
  epic.record({ type: 'replanned', task: id, actions: error ? 0 : result.actions.length, error });
  if (result.lesson) epic.record({ type: 'lesson_proposed', signature, text: result.lesson });
  if (!overtaken) leaveToPerson(epic, task, result.needsPerson);
}

/** Tells a person of a task that is still blocked, or that the architect says only they can help. */
function leaveToPerson(epic: Epic, task: Task, why: string | undefined): void {
  const isBlocked = task.lastFailure?.kind === 'blocked' && task.state === 'spec_needed';
  if (!isBlocked && !(why && isFleets(task))) return;
  const reason = [why && `The architect says that it needs a person: ${why}`, task.reason].filter(Boolean).join('\n');
  epic.graph.update(task, {
    state: 'spec_needed',
    mode: 'manual',
    escalatedFrom: task.escalatedFrom ?? task.mode,
    reason,
  });
  epic.record({ type: 'task_escalated', task: task.id, reason });
}

/** A person must see that a spec which they wrote or approved is not the one that was built. */
function flagRewrite(task: Task, what: string): Partial<Task> {
  const detail = `The architect ${what}`;
  return task.specBy ? {} : { flags: [{ kind: 'spec_rewritten', task: task.id, paths: [], detail }] };
}

function apply(epic: Epic, failed: Task, actions: ReplanAction[]): void {
  const { graph } = epic;
  const changed = (task: string, change: string): void =>
    epic.record({ type: 'task_changed', task, change, by: 'architect' });
  const { added, needs } = revise(epic.state.tasks.map(outline), actions);
  const lineage = { origin: failed.origin ?? failed.id, generation: failed.generation, specBy: 'architect' as const };

  for (const { id } of graph.add(added.map((draft) => newTask(draft, lineage)))) changed(id, 'added');
  for (const [id, list] of needs) graph.update(graph.get(id), { needs: list });
  for (const action of actions.filter((each) => each.action === 'split')) {
    const task = graph.get(action.task);
    graph.update(task, {
      ...{ state: 'dropped', reason: 'The architect split it.', escalatedFrom: undefined },
      ...flagRewrite(task, `replaced its spec with those of: ${action.into.map(({ id }) => id).join(', ')}`),
    });
    changed(task.id, 'split');
  }
  for (const action of actions.filter((each) => each.action === 'respec')) {
    const task = graph.get(action.task);
    graph.update(task, {
      ...reinstated(task),
      ...respecified(task, action.spec),
      ...flagRewrite(task, `rewrote its spec to: ${action.excerpt}`),
      scope: action.scope ?? task.scope,
      // An attempt that goes on would stay on a base that lacks what the task now needs.
      ...(action.needs && { suspended: undefined }),
    });
    changed(task.id, 'respecified');
  }
}
