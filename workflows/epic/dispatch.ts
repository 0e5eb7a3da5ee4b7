// Which tasks start now. Both schedules use one draw, and differ only in when they make it.
import { expectedLandings, mayStartEarly } from '../../lib/domain/epic/speculation.ts';
import { attemptsOf, type ExpectedLanding, runsAlone } from '../../lib/domain/epic/state.ts';
import { lockstepAdvanced, waveLimitReached, waveStarted } from '../../lib/domain/epic/transitions.ts';
import { draw } from '../../lib/domain/task/scheduling.ts';
import type { Task } from '../../lib/domain/task/task.ts';
import { mustGoAlone } from '../../lib/domain/task/transitions.ts';
import { exclusiveTask } from './barrier/exclusive.ts';
import type { Epic } from './epic.ts';
import { keepsBase, launch } from './launch.ts';
import { roomForAttempts } from './slots.ts';

export function dispatch(epic: Epic): void {
  const { state } = epic;
  closeLockstepWave(epic);
  if (!epic.mayStartWork || state.suspectsEnvironment) return;
  const free = roomForAttempts(state);
  if (free <= 0) return;

  if (state.policy.waves.schedule === 'lockstep' && !state.drawn) openLockstepWave(epic);
  const isEarly = mayStartEarly(state) && state.queue.length + attemptsOf(state).length > 0 && !exclusiveTask(epic);
  const landings = isEarly ? expectedLandings(state) : [];
  const drawn = state.drawn?.slice(0, free).map((id) => epic.graph.get(id));
  const tasks = drawn ?? (isEarly ? drawEarly(epic, free, landings) : drawTasks(epic, free));
  epic.apply(lockstepAdvanced, state.drawn?.slice(free));
  const underWay = [...epic.underWay, ...tasks];
  for (const task of tasks) launch(epic, task, underWay, landings);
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

/**
 * Also draws tasks that can start on the expected landings. Where the next in rank waits only for a task that is at its
 * gates or not yet stacked, and is urgent, that task's slot is kept for it: a lesser task would hold it for a whole turn.
 */
function drawEarly(epic: Epic, count: number, landings: ExpectedLanding[]): Task[] {
  const { state, graph } = epic;
  const stacked = landings.map(({ task }) => task);
  const gated = attemptsOf(state).flatMap(({ task, slot }) => (slot === 'released' ? task : []));
  const imminent = [...gated, ...state.queue.map(({ task }) => task)];
  const awaited = (task: Task): string | undefined => graph.blockedBy(task, stacked)[0];
  function* candidates(): Generator<Task> {
    const lent = new Set<string>();
    let isUrgent: ((task: Task) => boolean) | undefined;
    for (const task of epic.claimable(imminent)) {
      const isEarly = graph.blockedBy(task).length > 0;
      const lender = awaited(task);
      // What goes alone would hold back the very change that it is built on.
      if (mustGoAlone(task) || (isEarly && keepsBase(epic, task))) continue;
      if (lender) {
        isUrgent ??= graph.urgentAmong(state.policy.waves.concurrency);
        if (lent.has(lender) || !isUrgent(task)) continue;
        lent.add(lender);
      }
      yield task;
    }
  }
  const held = epic.underWay.flatMap(({ id, scope }) => (stacked.includes(id) ? [] : [scope]));
  return draw(candidates(), count, held).filter((task) => !awaited(task));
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
