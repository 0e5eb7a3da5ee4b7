import { readFileSync } from 'node:fs';
import { readAnyPlan } from '../../../lib/config/importers/read-any-plan.ts';
import { newTask } from '../../../lib/domain/task/task.ts';
import { TaskGraph } from '../../../lib/domain/task/task-graph.ts';
import { packageFile } from '../../../lib/system/package.ts';

export const sample = (name) => readFileSync(packageFile(`test/fixtures/import/${name}`), 'utf8');

function atTime(now, work) {
  const clock = import.meta.jest.spyOn(Date, 'now').mockReturnValue(now);
  try {
    return work();
  } finally {
    clock.mockRestore();
  }
}

/** Imports with `auto`. Adds the tasks and the holds by id, and what the claim gate would start. */
export function read(content, { now = Date.parse('2030-01-01'), file = 'in', ...options } = {}) {
  const text = typeof content === 'string' ? content : JSON.stringify(content);
  const imported = atTime(now, () => readAnyPlan(text, file, { auto: true, ...options }));
  const { tasks } = imported.plan;
  return {
    ...imported,
    task: Object.fromEntries(tasks.map((task) => [task.id, task])),
    needs: Object.fromEntries(tasks.filter(({ needs }) => needs.length > 0).map(({ id, needs }) => [id, needs])),
    why: Object.fromEntries(imported.held.map(({ task, why }) => [task, why])),
    claimable: [...new TaskGraph(tasks.map((task) => newTask(task))).claimable()].map(({ id }) => id),
  };
}
