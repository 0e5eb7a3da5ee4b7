// `--dry-run`: the order of work, if every attempt took equally long and passed.
import { wavesOf } from '../config/policy-of.ts';
import type { Settings } from '../domain/policy.ts';
import type { Base } from '../domain/records.ts';
import { draw } from '../domain/task/scheduling.ts';
import { TaskGraph } from '../domain/task/task-graph.ts';
import { isSettled, newTask, type PlannedTask, type Task } from '../domain/task/task.ts';
import { groupBy } from '../group-by.ts';

export interface DryRun {
  name: string;
  goal: string;
  base: Base;
  gates: Settings['config']['gates'];
  /** Unset for a goal, whose tasks the architect makes. */
  tasks?: PlannedTask[];
  waves: string[][];
  left: { task: string; why: string }[];
  warnings: string[];
}

/** Scope comparisons in all. In a plan of thousands, it limits how far a wave looks for tasks that do not overlap. */
const MAX_COMPARISONS = 1_000_000;

export function dryRun(request: Pick<DryRun, 'name' | 'goal' | 'base' | 'tasks'> & { settings: Settings }): DryRun {
  const { settings, ...shown } = request;
  const { schedule, size, concurrency } = wavesOf(settings.config);
  const graph = new TaskGraph((request.tasks ?? []).map((task) => newTask(task)));
  const waves = simulateWaves(graph, schedule === 'lockstep' ? size : concurrency, concurrency > 1);
  const open = graph.tasks.filter((task) => !isSettled(task) && !graph.isFeature(task));
  const left = open.map((task) => ({ task: task.id, why: whyLeft(graph, task) }));
  return { ...shown, gates: settings.config.gates, waves, left, warnings: warningsAbout(request.tasks ?? []) };
}

/**
 * The graph says what is claimable and in what order, and `draw` picks each wave, as in a real epic. All that is added
 * here is an index of the claimable tasks: to ask the graph again for each wave takes seconds on a plan of thousands.
 */
function simulateWaves(graph: TaskGraph, size: number, isParallel: boolean): string[][] {
  const rank = new Map(graph.rank().map((task, index) => [task, index]));
  const blockers = new Map(graph.tasks.map((task) => [task, graph.blockedBy(task).length]));
  const dependents = groupBy(graph.tasks, (task) => graph.blockedBy(task));
  const scopeKeys = new Map(graph.tasks.map((task) => [task, task.scope.join('\0')]));
  const lookahead = size + Math.ceil(MAX_COMPARISONS / (graph.tasks.length * size));

  let ready = [...graph.claimable()];
  /** Of the tasks that have one scope, only the first can be in a wave. */
  function* candidates(): Generator<Task> {
    const seen = new Set<string>();
    for (const task of ready) {
      const key = scopeKeys.get(task);
      if (isParallel && key && seen.has(key)) continue;
      if (key && seen.add(key).size > lookahead) return;
      yield task;
    }
  }

  const waves: string[][] = [];
  while (ready.length > 0) {
    const wave = draw(candidates(), size, isParallel ? [] : undefined);
    waves.push(wave.map(({ id }) => id));
    const freed = wave.flatMap((task) => {
      graph.update(task, { state: 'done' });
      const feature = task.parent === undefined ? undefined : graph.get(task.parent);
      const finished = feature?.state === 'done' ? [task, feature] : [task];
      return finished
        .flatMap(({ id }) => dependents.get(id) ?? [])
        .filter((next) => blockers.set(next, (blockers.get(next) ?? 0) - 1).get(next) === 0 && graph.isClaimable(next));
    });
    ready = ready.filter(({ state }) => state !== 'done').concat(freed);
    if (freed.length > 0) ready.sort((a, b) => (rank.get(a) ?? 0) - (rank.get(b) ?? 0));
  }
  return waves;
}

export function warningsAbout(tasks: PlannedTask[]): string[] {
  const states = new Map(tasks.map(({ id, state }) => [id, state]));
  return tasks
    .filter((task) => !isSettled(task))
    .flatMap(({ id, needs }) =>
      needs.flatMap((need) => {
        const state = states.get(need);
        return state && state !== 'dropped'
          ? []
          : `${id} is blocked: it needs ${need}, which ${state ? 'is dropped' : 'is not in the plan'}.`;
      }),
    );
}

function whyLeft(graph: TaskGraph, task: Task): string {
  if (task.state === 'spec_needed') return 'needs a spec';
  if (task.mode !== 'manual') return `needs ${graph.blockedBy(task).join(', ')}`;
  return task.reason ? `is manual: ${task.reason}` : 'is manual; give it mode: auto';
}
