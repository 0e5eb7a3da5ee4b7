// A slot is the right to run an agent. An attempt hands its slot on while slow gates run, and asks for one to repair.
import { earlyStartOf, gateLimit } from '../../lib/domain/epic/speculation.ts';
import { attemptsOf, runsAlone, type StateView } from '../../lib/domain/epic/state.ts';
import { baseGivenUp } from '../../lib/domain/epic/transitions.ts';
import { attemptWaits } from '../../lib/domain/task/transitions.ts';
import { admissible } from './barrier/exclusive.ts';
import type { Epic } from './epic.ts';

const freeSlots = (state: StateView): number =>
  state.policy.waves.concurrency - attemptsOf(state).filter(({ slot }) => !slot).length;

/** How many attempts may start now. Agents wait for the gates if those fall too far behind. */
export function roomForAttempts(state: StateView): number {
  const open = attemptsOf(state).length;
  if (runsAlone(state)) return 1 - open - state.queue.length;
  return Math.min(freeSlots(state), state.policy.waves.concurrency + gateLimit(state) - open);
}

/** Work that has begun gets a slot before any that has not. */
export function answerSlotRequests(epic: Epic): void {
  const { state, graph, children } = epic;
  for (const child of attemptsOf(state).filter(({ slot, cancelled }) => slot === 'wanted' && !cancelled)) {
    const start = earlyStartOf(state, child.task);
    const task = graph.get(child.task);
    let reason = '';
    if (start && (start.isStale || !canLand(epic, start.on))) {
      epic.apply(baseGivenUp, task.id);
      children.answerSlot(child, 'stale');
    } else if (start) reason = `It waits for ${start.on.join(', ')} to land.`;
    else if (freeSlots(state) > 0) children.answerSlot(child, 'granted');
    else reason = 'It waits for a free slot.';
    if (reason !== task.reason) graph.update(task, attemptWaits(reason));
  }
}

/** No attempt waits for a barrier that is held, for what holds it may be waiting for that attempt. */
function canLand(epic: Epic, tasks: string[]): boolean {
  const { pause, amendment, drawn } = epic.state;
  if (pause?.by === 'fleet' || amendment || drawn) return false;
  const queued = admissible(epic).map(({ task }) => task);
  return tasks.every((task) => queued.includes(task));
}
