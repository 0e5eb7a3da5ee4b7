// A task that was demoted twice goes next and alone: nothing else lands from the start of its attempt to its end.
// Other agents work on meanwhile, and their changes wait in the queue.
import { hasStaleBase } from '../../../lib/domain/epic/speculation.ts';
import { type QueuedChange, runsAlone } from '../../../lib/domain/epic/state.ts';
import type { Task } from '../../../lib/domain/task/task.ts';
import { mustGoAlone } from '../../../lib/domain/task/transitions.ts';
import type { BarrierContext } from './context.ts';

/** The task whose turn it is to go alone, whether it has started or not. */
export function exclusiveTask(epic: BarrierContext): Task | undefined {
  const underWay = epic.underWay.find(mustGoAlone);
  if (underWay || !epic.mayStartWork) return underWay;
  const waits = [...epic.unlucky].some(({ state }) => state === 'ready');
  return waits ? [...epic.claimable()].find(mustGoAlone) : undefined;
}

/** The changes that the barrier may take. In lockstep the draw keeps a task alone, and with one slot every task is. */
export function admissible(epic: BarrierContext): QueuedChange[] {
  const { state } = epic;
  const isOpen = state.queue.length === 0 || runsAlone(state) || state.policy.waves.schedule === 'lockstep';
  const only = isOpen ? undefined : exclusiveTask(epic);
  return state.queue.filter(({ task }) => (only ? task === only.id : !hasStaleBase(state, task)));
}
