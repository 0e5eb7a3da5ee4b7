// Which tasks start now. Both schedules use one draw, and differ only in when they make it.
import { taskBrief, type Landing } from '../../lib/core/brief.ts';
import { draw } from '../../lib/core/draw.ts';
import { attemptFolder } from '../../lib/core/job.ts';
import type { Task } from '../../lib/core/task.ts';
import { oneLine, plural } from '../../lib/core/text.ts';
import type { AttemptOrder } from '../contract.ts';
import type { Epic } from './epic.ts';
import { attemptsOf, type EpicState, isRepairing } from './state.ts';

/** A prompt names no more of the tasks that it builds on. */
const NAMED_LANDINGS = 30;

/** One at a time, each task passes the barrier before the next starts, and scopes do not matter. */
export const runsAlone = (state: EpicState): boolean => state.policy.waves.concurrency === 1 || isRepairing(state);

export function dispatch(epic: Epic): void {
  const { state } = epic;
  closeLockstepWave(epic);
  if (!epic.mayStartWork || state.suspectsEnvironment) return;
  const running = attemptsOf(state).length;
  const free = runsAlone(state) ? 1 - running - state.queue.length : state.policy.waves.concurrency - running;
  if (free <= 0) return;

  if (state.policy.waves.schedule === 'lockstep' && !state.drawn) openLockstepWave(epic);
  const tasks = state.drawn?.splice(0, free).map((id) => epic.board.get(id)) ?? drawTasks(epic, free);
  for (const task of tasks) launch(epic, task);
}

export function endWave(epic: Epic): void {
  const { wave, maxWaves, queue } = epic.state;
  epic.record({ type: 'wave_ended', wave });
  const moreToDo = queue.length + attemptsOf(epic.state).length > 0 || !epic.claimable().next().done;
  if (wave >= (maxWaves ?? Infinity) && moreToDo) {
    epic.set({ maxWaves: undefined });
    epic.pause({ reason: `It has run ${plural(wave, 'wave')}, as --max-waves asked.`, by: 'fleet' });
  }
}

function drawTasks(epic: Epic, count: number): Task[] {
  const { state, board } = epic;
  const held = [...attemptsOf(state), ...state.queue].map(({ task }) => board.get(task).scope);
  return draw(epic.claimable(), count, runsAlone(state) ? undefined : held);
}

function openLockstepWave(epic: Epic): void {
  const { state } = epic;
  const tasks = drawTasks(epic, state.policy.waves.size).map(({ id }) => id);
  if (tasks.length === 0) return;
  state.drawn = [...tasks];
  epic.record({ type: 'wave_started', wave: ++state.wave, tasks });
}

function closeLockstepWave(epic: Epic): void {
  const { state } = epic;
  if (!state.drawn) return;
  // A person may have changed a task since it was drawn.
  const claimable = new Set(state.drawn.length > 0 ? [...epic.claimable()].map(({ id }) => id) : []);
  state.drawn = state.drawn.filter((id) => claimable.has(id));
  if (state.drawn.length + attemptsOf(state).length + state.queue.length > 0) return;
  state.drawn = undefined;
  endWave(epic);
}

function launch(epic: Epic, task: Task): void {
  const { state, board, mailbox } = epic;
  const { root, policy, goal, framing, settings } = state;
  const fresh = { base: state.head.commit, thread: { steps: 0 }, written: false, legs: 0, asks: 0 };
  const { base, thread, written, legs } = task.suspended ?? fresh;
  const attempt = task.attempts + (task.suspended ? 0 : 1);
  const agent = task.agent ?? policy.worker;
  const node = epic.nodeOf(task);
  const order: AttemptOrder = {
    ...{ root, epic: state.id, policy, base, attempt, agent, tests: task.tests },
    job: epic.job(attemptFolder(task.id, attempt)),
    progress: { thread, written },
    messages: mailbox.messages(node, 'queued'),
    brief: {
      kind: 'edit',
      goal,
      framing,
      task: taskBrief(task, policy.maxFiles),
      landed: landingsBehind(epic, task),
      earlier: mailbox.messages(node, 'delivered'),
    },
  };

  board.update(task, { state: 'in_progress', attempts: attempt, reason: '' });
  epic.record({ type: 'task_dispatched', task: task.id, attempt, agent });
  epic.crew.start(
    `${task.id}/${attempt}${legs > 0 ? `.${legs + 1}` : ''}`,
    `${task.id}, attempt ${attempt}${task.title === task.id ? '' : `: ${oneLine(task.title, 100)}`}`,
    { kind: 'attempt', task: task.id, attempt, order: ++state.serial, base, settings },
    order,
  );
}

function landingsBehind({ board }: Epic, task: Task): Landing[] {
  const needed = board.needsOf(task).map((need) => board.get(need));
  return needed
    .flatMap((need) => [need, ...board.childrenOf(need)])
    .flatMap(({ id, title, commit }) => (commit ? { task: id, title, commit } : []))
    .slice(-NAMED_LANDINGS);
}
