// After a failure the architect may change the plan. The failed task waits for that; all others go on.
import { outline, taskBrief } from '../../lib/core/brief.ts';
import { replanProblem, revise } from '../../lib/core/replan.ts';
import { MAX_REPLANS, type ReplanAction } from '../../lib/core/reviews.ts';
import { reinstated } from '../../lib/core/strikes.ts';
import { newTask, type Task } from '../../lib/core/task.ts';
import type { Ended, ReplanOrder } from '../contract.ts';
import type { Epic } from './epic.ts';

/** Whether Fleet, and no person, made the task what it now is. */
const isFleets = (task: Task): boolean => !!task.escalatedFrom || (task.state === 'ready' && task.mode !== 'manual');

const originOf = ({ board }: Epic, task: Task): Task => board.get(task.origin ?? task.id);

function mayReplan(epic: Epic, task: Task): boolean {
  return !!epic.state.policy.architect && isFleets(task) && (originOf(epic, task).replans ?? 0) < MAX_REPLANS;
}

export function proposeReplan(epic: Epic, task: Task): void {
  const { replans } = epic.state;
  if (mayReplan(epic, task) && !replans.includes(task.id)) replans.push(task.id);
}

export function startReplan(epic: Epic): void {
  const { state, board } = epic;
  const { root, goal, policy, children } = state;
  state.replans = state.replans.filter((id) => mayReplan(epic, board.get(id)));
  const [id] = state.replans;
  const busy = state.suspectsEnvironment || children.some(({ kind }) => kind === 'replan');
  if (!id || !policy.architect || !epic.mayStartWork || busy) return;

  const task = board.get(id);
  const job = epic.newJob('replan');
  const about = {
    task: taskBrief(task, policy.maxFiles),
    escalated: !!task.escalatedFrom,
    board: state.tasks.map(outline),
  };
  const order: ReplanOrder = {
    ...{ root, epic: state.id, job, policy, base: state.head.commit, agent: policy.architect },
    brief: { kind: 'replan', goal, ...about },
  };
  epic.crew.start(job.folder.replace('/', ':'), `Replan ${id}`, { kind: 'replan', task: id }, order);
}

export function replanEnded(epic: Epic, id: string, { result, spend }: Ended): void {
  const { state, board } = epic;
  epic.spend('architect', spend);
  if (result.kind !== 'replanned') return;
  const task = board.get(id);
  const origin = originOf(epic, task);
  board.update(origin, { replans: (origin.replans ?? 0) + 1 });
  const overtaken = state.replans.includes(id) ? undefined : 'The task has changed meanwhile.';
  state.replans = state.replans.filter((other) => other !== id);

  // The board has moved on while the architect thought.
  const error =
    overtaken ??
    result.error ??
    replanProblem(state.tasks.map(outline), isFleets(task) ? id : undefined, result.actions);
  if (!error) apply(epic, task, result.actions);
  epic.record({ type: 'replanned', task: id, actions: error ? 0 : result.actions.length, error });
}

function apply(epic: Epic, failed: Task, actions: ReplanAction[]): void {
  const { board } = epic;
  const changed = (task: string, change: string): void =>
    epic.record({ type: 'task_changed', task, change, by: 'architect' });
  const { added, dropped, needs } = revise(epic.state.tasks.map(outline), actions);
  const lineage = { origin: failed.origin ?? failed.id, generation: failed.generation };

  for (const { id } of board.add(added.map((draft) => newTask(draft, lineage)))) changed(id, 'added');
  for (const [id, list] of needs) board.update(board.get(id), { needs: list });
  for (const id of dropped) {
    board.update(board.get(id), { state: 'dropped', reason: 'The architect split it.', escalatedFrom: undefined });
    changed(id, 'split');
  }
  for (const action of actions.filter((each) => each.action === 'respec')) {
    const task = board.get(action.task);
    board.update(task, {
      ...reinstated(task),
      spec: action.spec,
      scope: action.scope ?? task.scope,
      suspended: undefined,
    });
    changed(task.id, 'respecified');
  }
}
