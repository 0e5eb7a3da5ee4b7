// What the gates and not knowing the agents' times cost by themselves. The rest of a miss is Fleet's overhead.
import { TaskGraph } from '../../lib/domain/task/task-graph.ts';
import { leastAgentTime } from './workloads.ts';

/**
 * The seconds that an epic takes with Fleet's ranking if only agents and suites take time, no change conflicts, and any
 * number of suites run at once. It is no bound: a task that starts a little later can leave a better order by luck.
 */
export function idealTime({ tasks, slots, suite }) {
  const graph = new TaskGraph(tasks.map((task) => ({ ...task, state: 'ready', mode: 'auto', priority: 0 })));
  // Nothing starts before the base is green.
  const freeAt = Array(slots).fill(suite);
  const passedAt = {};
  const readyAt = ({ needs }) => Math.max(0, ...needs.map((need) => passedAt[need] ?? Infinity));
  let end = 0;
  for (let waiting = graph.rank(); waiting.length > 0;) {
    const now = freeAt.sort((a, b) => b - a).pop();
    const isUrgent = graph.urgentAmong(slots);
    const task =
      waiting.find((each) => readyAt(each) <= now + (isUrgent(each) ? suite : 0)) ??
      waiting.toSorted((a, b) => readyAt(a) - readyAt(b))[0];
    const start = Math.max(now, readyAt(task));
    const written = start + leastAgentTime(task) + (task.slips ? suite : 0);
    // A change needs no wave gate if it was built on all the others.
    const isOnTop = Object.values(passedAt).every((passed) => passed <= start) && waiting.length === 1;
    freeAt.push(written);
    passedAt[task.id] = written + suite;
    end = Math.max(end, written + suite * (isOnTop ? 1 : 2));
    graph.update(task, { state: 'in_progress' });
    waiting = waiting.filter((each) => each !== task);
  }
  return end;
}
