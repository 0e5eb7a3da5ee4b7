import type { Plan } from '../config/plan.ts';
import type { CheckScript } from '../domain/epic/checks.ts';
import { epicBranch } from '../domain/ids.ts';
import { isSettled, type PlannedTask, type Task } from '../domain/task/task.ts';
import { FleetError } from '../errors.ts';
import type { Blobs } from '../root/blobs.ts';
import { loadCheck } from '../root/load-check.ts';
import { oneLine } from '../text/format.ts';
import type { ClientContext } from './context.ts';
import { requireEpic } from './lookup.ts';

/** The longest `reason` that a plan may have. */
const REASON_CHARS = 1000;

export function exportPlan({ journal, root, callbacks }: ClientContext, id: string): Plan {
  const { instanceId, goal, state, checks = [] } = requireEpic(journal, id);
  const tasks = journal.list('task', instanceId);
  if (tasks.length === 0) throw new FleetError(`${id} has no tasks: it is ${state}.`);
  const plan = {
    name: id,
    goal: root.blobs.get(goal),
    checks: checks.map((check) => loadCheck(root.blobs, check)),
    tasks: tasks.map((task) => plannedAs(task, root.blobs)),
  };
  if (state !== 'merged' && tasks.some(({ commit }) => commit))
    callbacks.progress(
      `The work of its done tasks is on ${epicBranch(id)}. Run this plan from a base that holds that branch.`,
    );
  return plan;
}

function plannedAs(task: Task, blobs: Blobs): PlannedTask {
  const { id, title, mode, priority, size, needs, scope, tests, max_files, may_touch, agent, parent, closes } = task;
  const spec = task.spec && blobs.get(task.spec);
  const open = spec ? 'ready' : 'spec_needed';
  const state = task.state === 'in_progress' || task.state === 'ready' ? open : task.state;
  const reason = (mode === 'manual' && !isSettled(task) && oneLine(task.reason, REASON_CHARS)) || undefined;
  const check = task.check && blobs.json<CheckScript>(task.check);
  // A task's own check has no files and is not hidden. A fix-up that has one of the epic's loses nothing without it.
  const run = check && !task.fixes ? check.run : undefined;
  return {
    id,
    title,
    spec,
    mode,
    reason,
    state,
    priority,
    size,
    needs,
    scope,
    tests,
    check: run,
    max_files,
    may_touch,
    agent,
    parent,
    closes,
  };
}
