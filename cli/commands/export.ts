import { FleetError } from '../../lib/errors.ts';
import { epicBranch } from '../../lib/domain/ids.ts';
import { formatPlan, type PlannedTask } from '../../lib/config/plan.ts';
import { isSettled, type Task } from '../../lib/domain/task/task.ts';
import { oneLine } from '../../lib/text/format.ts';
import type { Blobs } from '../../lib/root/blobs.ts';
import type { Context } from '../context.ts';
import { requireEpic } from '../../lib/client/lookup.ts';
import { inform } from '../output.ts';

/** The longest `reason` that a plan may have. */
const REASON_CHARS = 1000;

export function exportPlan(context: Context, id: string): void {
  const { journal, root } = context;
  const { instanceId, goal, state } = requireEpic(journal, id);
  const tasks = journal.list('task', instanceId);
  if (tasks.length === 0) throw new FleetError(`${id} has no tasks: it is ${state}.`);
  const plan = { name: id, goal: root.blobs.get(goal), tasks: tasks.map((task) => plannedAs(task, root.blobs)) };
  context.report(plan, formatPlan);
  if (state !== 'merged' && tasks.some(({ commit }) => commit))
    inform(`The work of its done tasks is on ${epicBranch(id)}. Run this plan from a base that holds that branch.`);
}

function plannedAs(task: Task, blobs: Blobs): PlannedTask {
  const { id, title, mode, priority, needs, scope, tests, max_files, may_touch, agent, parent } = task;
  const spec = task.spec && blobs.get(task.spec);
  const open = spec ? 'ready' : 'spec_needed';
  const state = task.state === 'in_progress' || task.state === 'ready' ? open : task.state;
  const reason = (mode === 'manual' && !isSettled(task) && oneLine(task.reason, REASON_CHARS)) || undefined;
  return { id, title, spec, mode, reason, state, priority, needs, scope, tests, max_files, may_touch, agent, parent };
}
