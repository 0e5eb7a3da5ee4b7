// `--dry-run`: the claim gate and the draw, played through as if every attempt took as long and passed.
import { TaskGraph } from '../domain/task/task-graph.ts';
import { draw } from '../domain/task/scheduling.ts';
import { refName, shortCommit } from '../domain/ids.ts';
import type { PlannedTask } from '../config/plan.ts';
import type { Settings } from '../domain/policy.ts';
import type { Base } from '../domain/records.ts';
import { isSettled, newTask, type Task } from '../domain/task/task.ts';
import { plural } from '../text/format.ts';
import { table } from '../../cli/render/layout.ts';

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

/** Of scopes, in all. In a plan of thousands, this limits how far a wave looks for a task that fits beside its first. */
const MAX_COMPARISONS = 1_000_000;

export function dryRun(request: Pick<DryRun, 'name' | 'goal' | 'base' | 'tasks'> & { settings: Settings }): DryRun {
  const { settings, ...shown } = request;
  const { schedule, size, concurrency } = settings.config.waves;
  const board = new TaskGraph((request.tasks ?? []).map((task) => newTask(task)));
  const waves = playThrough(board, schedule === 'lockstep' ? size : concurrency, concurrency > 1);
  const open = board.tasks.filter((task) => !isSettled(task) && !board.isFeature(task));
  const left = open.map((task) => ({ task: task.id, why: whyLeft(board, task) }));
  return { ...shown, gates: settings.config.gates, waves, left, warnings: warningsAbout(request.tasks ?? []) };
}

/** Marks each wave done as it is drawn. Only the tasks that a wave has freed are looked at again. */
function playThrough(board: TaskGraph, size: number, isParallel: boolean): string[][] {
  const rank = new Map(board['rank']().map((task, index) => [task, index]));
  const blockers = new Map(board.tasks.map((task) => [task, board.blockedBy(task).length]));
  const dependents = new Map(board.tasks.map(({ id }): [string, Task[]] => [id, []]));
  for (const task of board.tasks) for (const need of board.blockedBy(task)) dependents.get(need)?.push(task);
  const scopeKeys = new Map(board.tasks.map((task) => [task, task.scope.join('\0')]));
  const lookahead = size + Math.ceil(MAX_COMPARISONS / (board.tasks.length * size));

  let ready = [...board.claimable()];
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
      board.update(task, { state: 'done' });
      const feature = task.parent === undefined ? undefined : board.get(task.parent);
      const finished = feature?.state === 'done' ? [task, feature] : [task];
      return finished
        .flatMap(({ id }) => dependents.get(id) ?? [])
        .filter((next) => blockers.set(next, (blockers.get(next) ?? 0) - 1).get(next) === 0 && board.isClaimable(next));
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

export function describeDryRun({ name, base, tasks, waves, left, warnings }: DryRun): string {
  const from = `${name} would start from ${refName(base.ref)} (${shortCommit(base.commit)})`;
  if (!tasks) return `${from}, with a framing for you to approve.`;
  return [
    `${from} and run ${waves.flat().length} of its ${plural(tasks.length, 'task')}${waves.length > 0 ? ', in about this order:' : '.'}`,
    ...table(waves.map((wave, index) => [`  ${index + 1}.`, wave.join(', ')])),
    ...(left.length > 0 ? ['These would wait for a person:'] : []),
    ...table(left.map(({ task, why }) => [`  ${task}`, why])),
    ...warnings.map((warning) => `warning: ${warning}`),
  ].join('\n');
}

function whyLeft(board: TaskGraph, task: Task): string {
  if (task.state === 'spec_needed') return 'needs a spec';
  if (task.mode !== 'manual') return `needs ${board.blockedBy(task).join(', ')}`;
  return task.reason ? `is manual: ${task.reason}` : 'is manual; give it mode: auto';
}
