import { FleetError } from '../../lib/core/errors.ts';
import { formatPlan, type PlannedTask } from '../../lib/core/plan.ts';
import type { Task } from '../../lib/core/task.ts';
import type { Blobs } from '../../lib/host/blobs.ts';
import type { Context } from '../context.ts';
import { requireEpic } from '../lookup.ts';

export function exportPlan(context: Context, id: string): void {
  const { journal, root } = context;
  const { project, goal, state } = requireEpic(journal, id);
  const tasks = journal.list('task', project).map((task) => plannedAs(task, root.blobs));
  if (tasks.length === 0) throw new FleetError(`${id} has no tasks: it is ${state}.`);
  context.report({ name: id, goal: root.blobs.get(goal), tasks }, formatPlan);
}

/** Work counts as done only where a person or the plan said so: what landed is on this epic's branch alone. */
function plannedAs(task: Task, blobs: Blobs): PlannedTask {
  const { id, title, mode, priority, needs, scope, tests, max_files, may_touch, agent, parent } = task;
  const spec = task.spec && blobs.get(task.spec);
  const open = spec ? 'ready' : 'spec_needed';
  const state = task.state === 'in_progress' || (task.state === 'done' && (task.commit || !spec)) ? open : task.state;
  return { id, title, spec, mode, state, priority, needs, scope, tests, max_files, may_touch, agent, parent };
}
