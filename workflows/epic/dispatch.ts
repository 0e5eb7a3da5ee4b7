// Which tasks start now. Both schedules use one draw, and differ only in when they make it.
import { agentFor } from '../../lib/domain/attempt/agent-choice.ts';
import { attemptsOf, goalContextOf, runsAlone } from '../../lib/domain/epic/state.ts';
import { lockstepAdvanced, serialTaken, waveLimitReached, waveStarted } from '../../lib/domain/epic/transitions.ts';
import { attemptFolder } from '../../lib/domain/job.ts';
import { taskPromptInput } from '../../lib/domain/prompt-input.ts';
import { draw } from '../../lib/domain/task/scheduling.ts';
import type { Task } from '../../lib/domain/task/task.ts';
import { dispatched, mustGoAlone } from '../../lib/domain/task/transitions.ts';
import { oneLine } from '../../lib/text/format.ts';
import type { AttemptInput } from '../contract.ts';
import { exclusiveTask } from './barrier/exclusive.ts';
import type { Epic } from './epic.ts';

/** A prompt names no more of the tasks that it builds on, or that run beside it. */
const NAMED_TASKS = 30;

export function dispatch(epic: Epic): void {
  const { state } = epic;
  closeLockstepWave(epic);
  if (!epic.mayStartWork || state.suspectsEnvironment) return;
  const running = attemptsOf(state).length;
  const free = runsAlone(state) ? 1 - running - state.queue.length : state.policy.waves.concurrency - running;
  if (free <= 0) return;

  if (state.policy.waves.schedule === 'lockstep' && !state.drawn) openLockstepWave(epic);
  const tasks = state.drawn?.slice(0, free).map((id) => epic.graph.get(id)) ?? drawTasks(epic, free);
  epic.apply(lockstepAdvanced, state.drawn?.slice(free));
  const underWay = [...epic.underWay, ...tasks];
  for (const task of tasks) launch(epic, task, underWay);
}

export function startWave(epic: Epic, tasks: string[]): void {
  epic.apply(waveStarted);
  epic.record({ type: 'wave_started', wave: epic.state.wave, tasks });
}

export function endWave(epic: Epic): void {
  const { wave, maxWaves, queue } = epic.state;
  epic.record({ type: 'wave_ended', wave });
  const moreToDo = queue.length + attemptsOf(epic.state).length > 0 || !epic.claimable().next().done;
  if (wave >= (maxWaves ?? Infinity) && moreToDo) epic.apply(waveLimitReached);
}

function drawTasks(epic: Epic, count: number): Task[] {
  const { state, graph } = epic;
  const only = exclusiveTask(epic);
  if (runsAlone(state)) return draw(only?.state === 'ready' ? [only] : epic.claimable(), count, undefined);
  if (only?.state === 'ready') {
    // It starts on a head that no wave is about to move. The queue waits for it, so the scopes there do not count.
    const running = attemptsOf(state).map(({ task }) => graph.get(task).scope);
    return state.atBarrier.length === 0 ? draw([only], count, running) : [];
  }
  const held = epic.underWay.map(({ scope }) => scope);
  return draw(only ? [...epic.claimable()].filter((task) => !mustGoAlone(task)) : epic.claimable(), count, held);
}

function openLockstepWave(epic: Epic): void {
  const tasks = drawTasks(epic, epic.state.policy.waves.size).map(({ id }) => id);
  if (tasks.length === 0) return;
  epic.apply(lockstepAdvanced, tasks);
  startWave(epic, tasks);
}

function closeLockstepWave(epic: Epic): void {
  const { state } = epic;
  if (!state.drawn) return;
  // A person may have changed a task since it was drawn.
  const claimable = new Set(state.drawn.length > 0 ? [...epic.claimable()].map(({ id }) => id) : []);
  const drawn = state.drawn.filter((id) => claimable.has(id));
  const isOpen = drawn.length + attemptsOf(state).length + state.queue.length > 0;
  epic.apply(lockstepAdvanced, isOpen ? drawn : undefined);
  if (!isOpen) endWave(epic);
}

function launch(epic: Epic, task: Task, underWay: Task[]): void {
  const { state, graph, mailbox } = epic;
  const { root, policy, settings } = state;
  const { carried } = task.lastFailure ?? {};
  const start = carried ?? { thread: { steps: 0 }, written: false };
  const { base, dispatches, asks, ...progress } = task.suspended ?? {
    ...start,
    base: state.head.commit,
    dispatches: 0,
    asks: 0,
  };
  const attempt = task.attempts + (task.suspended ? 0 : 1);
  const agent = agentFor(policy, task);
  const node = epic.nodeOf(task);
  const needed = neededBy(epic, task);
  const siblings = underWay.filter((other) => other !== task).slice(-NAMED_TASKS);
  const input: AttemptInput = {
    ...{ root, epic: state.id, policy, base, attempt, agent, progress, tests: task.tests },
    job: epic.job(attemptFolder(task.id, attempt)),
    messages: mailbox.messages(node, 'queued'),
    promptInput: {
      kind: 'edit',
      ...goalContextOf(state),
      // An attempt that has the demoted change in its workspace need not be shown it.
      task: taskPromptInput(carried ? { ...task, lastFailure: undefined } : task, policy.maxFiles),
      landed: needed.flatMap(({ id, title, commit }) => (commit ? { task: id, title, commit } : [])),
      unchanged: needed.flatMap(({ title, noChange }) => (noChange ? { title, noChange } : [])),
      siblings: siblings.map(({ title, scope }) => ({ title, scope: scope.slice(0, NAMED_TASKS) })),
      earlier: mailbox.messages(node, 'delivered'),
    },
  };

  graph.update(task, dispatched(attempt));
  epic.record({ type: 'task_dispatched', task: task.id, attempt, agent });
  epic.apply(serialTaken);
  epic.children.start(
    `${task.id}/${attempt}${dispatches > 0 ? `.${dispatches + 1}` : ''}`,
    `${task.id}, attempt ${attempt}${task.title === task.id ? '' : `: ${oneLine(task.title, 100)}`}`,
    {
      kind: 'attempt',
      task: task.id,
      attempt,
      order: state.serial,
      base,
      settings,
      spec: task.spec,
      check: task.check,
    },
    input,
  );
}

function neededBy({ graph }: Epic, task: Task): Task[] {
  const needed = graph.needsOf(task).map((need) => graph.get(need));
  return needed.flatMap((need) => [need, ...graph.childrenOf(need)]).slice(-NAMED_TASKS);
}
