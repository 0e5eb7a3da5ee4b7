// A person's changes to the tasks. Once a person has touched a task, the architect no longer takes it back.
import { LIMITS } from '../../lib/config/limits.ts';
import { type CommandResult, isRefusal, type Refusal, type TaskCommand } from '../../lib/domain/commands.ts';
import { isLanding } from '../../lib/domain/epic/state.ts';
import { changeDequeued, replansDropped } from '../../lib/domain/epic/transitions.ts';
import { isSettled, newTask, type Task, type TaskDraft } from '../../lib/domain/task/task.ts';
import {
  allowed,
  checkedOut,
  claimedByPerson,
  denied,
  edited,
  madeReady,
  requeued,
  settledByPerson,
  type TaskUpdate,
} from '../../lib/domain/task/transitions.ts';
import { oneLine } from '../../lib/text/format.ts';
import { suggestion } from '../../lib/text/spelling.ts';
import type { Epic } from './epic.ts';

export function changeTask(epic: Epic, command: TaskCommand): CommandResult {
  if (command.type === 'task_add') return add(epic, command.draft);
  if (command.type === 'task_checkout') {
    const refusal = stopForUserCommit(epic, command.task);
    if (!refusal) applyChange(epic, epic.graph.get(command.task), 'checked out', checkedOut(command.reason));
    return refusal ?? {};
  }
  const task = find(epic, command.task);
  if (isRefusal(task)) return task;
  if (command.type === 'task_edit') return edit(epic, task, command.edit);
  if (command.type === 'task_allow' || command.type === 'task_deny') return decidePermission(epic, task, command);

  const tasks = epic.graph.standsFor(task);
  if (command.type === 'task_ready') return ready(epic, tasks);
  if (command.type === 'task_done') return settle(epic, tasks, 'done');
  const all = command.cascade ? epic.graph.withBlocked(tasks) : tasks;
  const more = all.slice(tasks.length).map(({ id }) => id);
  const result = settle(epic, all, 'dropped');
  return isRefusal(result) || more.length === 0
    ? result
    : { note: `Dropped with it: ${oneLine(more.join(', '), 2000)}.` };
}

function settle(epic: Epic, tasks: Task[], state: 'done' | 'dropped'): CommandResult {
  const busy = tasks.map((each) => whyBusy(epic, each)).find(Boolean);
  if (busy) return busy;
  for (const each of tasks) {
    withdraw(epic, each);
    applyChange(epic, each, state, settledByPerson(state));
  }
  return {};
}

/** Stops Fleet's own work on a task whose commit a person is sending. */
export function stopForUserCommit(epic: Epic, id: string): Refusal | undefined {
  const task = find(epic, id);
  if (isRefusal(task)) return task;
  if (epic.graph.isFeature(task)) return { refused: `${id} is a feature. Name one of its tasks.` };
  const busy = whyBusy(epic, task);
  if (busy) return busy;
  withdraw(epic, task);
  keepFromArchitect(epic, task);
  if (task.state === 'in_progress') epic.graph.update(task, requeued(undefined));
  return undefined;
}

function find({ graph, state }: Epic, id: string): Task | Refusal {
  const task = graph.find(id);
  if (!task)
    return {
      refused: `${state.id} has no task ${id}; ${suggestion(
        id,
        state.tasks.map((each) => each.id),
      )}`,
    };
  return task.state === 'done'
    ? {
        refused: `${id} is done, and stays so.`,
        hint: `fleet task add ${state.id} NEW-TASK --spec TEXT${task.commit ? `, or: fleet task revert ${state.id} ${id}` : ''}`,
      }
    : task;
}

export function whyBusy(epic: Epic, task: Task): Refusal | undefined {
  const { state } = epic;
  const requested = state.requests.some(({ command }) => command.type === 'task_land' && command.task === task.id);
  const busy = requested || isLanding(state, task.id) || state.atBarrier.some((change) => change.task === task.id);
  return busy ? atTheBarrier(epic, task) : undefined;
}

function atTheBarrier({ state }: Epic, { id }: Task): Refusal {
  return {
    refused: `${id} is passing the barrier at this moment.`,
    hint: `See how that ends: fleet status ${state.id}`,
  };
}

export function withdraw(epic: Epic, task: Task): void {
  const child = epic.children.attemptAt(task.id);
  if (child) epic.children.cancel(child);
  epic.apply(changeDequeued, task.id);
  epic.mailbox.withdrawAsks(epic.nodeOf(task));
}

function add(epic: Epic, draft: TaskDraft): CommandResult {
  const { graph, state } = epic;
  if (graph.find(draft.id))
    return {
      refused: `${state.id} has a task ${draft.id} already.`,
      hint: `fleet task edit ${state.id} ${draft.id} …`,
    };
  if (state.tasks.length >= LIMITS.tasks) return { refused: `An epic may have ${LIMITS.tasks} tasks.` };
  const problem = graphRefusal(epic, draft);
  if (problem) return problem;
  graph.add([newTask(draft)]);
  epic.record({ type: 'task_changed', task: draft.id, change: 'added', by: 'person' });
  return { note: noteOn(epic, graph.get(draft.id)) };
}

function edit(epic: Epic, task: Task, change: Partial<Omit<TaskDraft, 'id' | 'state'>>): CommandResult {
  const problem = graphRefusal(epic, { ...task, ...change });
  if (problem) return problem;
  const { spec } = change;
  if (spec !== undefined && isLanding(epic.state, task.id)) return atTheBarrier(epic, task);
  applyChange(epic, task, 'edited', edited(task, change));
  if (task.state !== 'in_progress') return { note: noteOn(epic, task) };
  return {
    note:
      spec !== undefined
        ? 'Its agent gets the new spec before anything lands.'
        : change.check !== undefined && epic.children.attemptAt(task.id)
          ? 'Its agent gets the new check before anything lands.'
          : 'The attempt that is under way does not see this.',
  };
}

function ready(epic: Epic, tasks: Task[]): CommandResult {
  const bare = tasks.find(({ spec }) => !spec);
  if (bare)
    return { refused: `${bare.id} has no spec.`, hint: `fleet task edit ${epic.state.id} ${bare.id} --spec TEXT` };
  const waiting = tasks.length === 1 && tasks.find(({ permission }) => permission);
  if (waiting)
    return { refused: `${waiting.id} waits for permission.`, hint: `fleet allow ${epic.state.id} ${waiting.id}` };
  for (const task of tasks) applyChange(epic, task, 'made ready', madeReady(task));
  return { note: tasks.map((task) => noteOn(epic, task)).find(Boolean) };
}

/** Whichever way the person decides, the attempt goes on from the same commit. */
function decidePermission(epic: Epic, task: Task, command: TaskCommand): CommandResult {
  const { id, permission } = task;
  if (!permission)
    return { refused: `${id} does not wait for permission.`, hint: `See what does: fleet status ${epic.state.id}` };
  const note = command.type === 'task_deny' ? command.note : undefined;
  epic.graph.update(task, note === undefined ? allowed(task, permission) : denied(task, permission, note));
  epic.record({ type: 'permission_decided', task: id, allowed: note === undefined, note });
  if (note === undefined) return {};
  const round = task.suspended?.rounds?.length ?? 0;
  epic.record({
    type: 'attempt_repair',
    task: id,
    attempt: task.attempts,
    round,
    gate: 'scope',
    reason: permission.reason,
  });
  return {};
}

function graphRefusal({ graph }: Epic, task: Pick<Task, 'id' | 'needs' | 'parent'>): Refusal | undefined {
  const parent = graph.find(task.parent ?? '');
  if (parent && !graph.isFeature(parent) && (parent.attempts > 0 || isSettled(parent))) {
    return { refused: `${parent.id} has been worked on as a task, so it cannot become a feature.` };
  }
  const refused = graph.problemWith([task]);
  return refused ? { refused } : undefined;
}

/** Why Fleet will not start a task that a person may expect it to. */
function noteOn({ graph, state }: Epic, task: Task): string | undefined {
  const unknown = task.needs.find((need) => (graph.find(need)?.state ?? 'dropped') === 'dropped');
  if (unknown) return `${task.id} needs ${unknown}, which is dropped or does not exist, so it is blocked.`;
  if (graph.isFeature(task) || task.mode !== 'manual' || isSettled(task)) return undefined;
  return `${task.id} is manual. Hand it to the fleet: fleet task ready ${state.id} ${task.id}`;
}

function keepFromArchitect(epic: Epic, task: Task): void {
  epic.apply(replansDropped, [task.id]);
  epic.graph.update(task, claimedByPerson());
}

function applyChange(epic: Epic, task: Task, change: string, update: TaskUpdate): void {
  keepFromArchitect(epic, task);
  epic.graph.update(task, update);
  epic.record({ type: 'task_changed', task: task.id, change, by: 'person' });
}
