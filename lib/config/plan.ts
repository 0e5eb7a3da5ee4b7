import * as z from 'zod';
import type { PlannedCheck } from '../domain/epic/checks.ts';
import { graphProblem } from '../domain/task/graph-validation.ts';
import type { PlannedTask, TaskDefaults } from '../domain/task/task.ts';
import { quoted } from '../text/spelling.ts';
import { checksSchema } from './check-schema.ts';
import { isRecord, mebibytes } from './fields.ts';
import { LIMITS } from './limits.ts';
import { withDefaults } from './plan-defaults.ts';
import { planSchema, tasksSchema, type WrittenPlan } from './plan-schema.ts';
import { type Problem, problemsOf, refusal, unknownAgent } from './problems.ts';
import { readYamlFile } from './yaml/file.ts';

/** A checked plan, with `defaults` folded into its tasks. */
export type Plan = {
  name: string;
  goal: string;
  tasks: PlannedTask[];
  defaults?: TaskDefaults;
  checks?: PlannedCheck[];
};

export interface PlanOptions {
  /** The names of the configured agents. Without them, any `agent` passes. */
  agents?: string[];
}

/** @param file The name that messages give the file. */
export function parsePlan(text: string, file: string, { agents }: PlanOptions = {}): Plan {
  const plan = readYamlFile(text, file, {
    schema: planSchema,
    maxBytes: LIMITS.planBytes,
    proseKeys: ['goal', 'title', 'spec', 'reason', 'about'],
    commandKeys: ['run', 'check'],
    crossCheck: (written) => sizeProblems(written) ?? [...taskProblems(written, agents), ...graphProblems(written)],
  });
  const { agent, may_touch, max_files, tests } = plan.defaults ?? {};
  const defaults = plan.defaults && { agent, may_touch, max_files, tests };
  return { name: plan.name, goal: plan.goal, tasks: tasksOf(plan), defaults, checks: plan.checks };
}

/** Tasks from a model or from flags. How they fit into the epic's graph is for the caller to check. */
export function parseTasks(value: unknown, { agents }: PlanOptions = {}): PlannedTask[] {
  const result = z.object({ tasks: tasksSchema }).safeParse({ tasks: value });
  const problems = result.success ? [...taskProblems(result.data, agents)] : problemsOf(result.error);
  if (result.success && problems.length === 0) return tasksOf(result.data);
  throw refusalOf('task', value, problems);
}

/** Checks from a model or from flags. */
export function parseChecks(value: unknown): PlannedCheck[] {
  const result = z.object({ checks: checksSchema }).safeParse({ checks: value });
  if (result.success) return result.data.checks;
  throw refusalOf('check', value, problemsOf(result.error));
}

/** Names the entry of the list that each problem is in. */
function refusalOf(kind: string, list: unknown, problems: Problem[]): Error {
  return refusal(problems, ({ path: [, index], cause }) => {
    if (typeof index !== 'number') return cause;
    const entry = (list as unknown[])[index];
    const id = isRecord(entry) ? entry.id : undefined;
    return `${kind} ${typeof id === 'string' || typeof id === 'number' ? quoted(String(id)) : `number ${index + 1}`}: ${cause}`;
  });
}

export function planJsonSchema(): Record<string, unknown> {
  return { ...z.toJSONSchema(planSchema, { io: 'input', target: 'draft-7' }), title: 'Fleet plan' };
}

type WrittenTasks = Pick<WrittenPlan, 'defaults' | 'tasks'>;

function tasksOf({ defaults, tasks }: WrittenTasks): PlannedTask[] {
  return tasks.map((task) => withDefaults({ ...defaults, ...task }));
}

/** Defaults multiply as aliases do: one large spec for every task is a plan that no file could hold. */
function sizeProblems({ defaults = {}, tasks }: WrittenTasks): Problem[] | undefined {
  const sizeOf = (value: unknown): number => String(value).length;
  const own = tasks.flatMap((task) => Object.values(task).map(sizeOf));
  const inherited = Object.entries(defaults).map(
    ([key, value]) => sizeOf(value) * tasks.filter((task) => !(key in task)).length,
  );
  if ([...own, ...inherited].reduce((sum, size) => sum + size, 0) <= LIMITS.planBytes) return undefined;
  const cause = `with its defaults in every task, the plan is over the limit of ${mebibytes(LIMITS.planBytes)}`;
  return [{ path: ['defaults'], cause }];
}

function* taskProblems(plan: WrittenTasks, agents: string[] | undefined): Generator<Problem> {
  yield* unknownAgent(['defaults', 'agent'], plan.defaults?.agent, agents);

  const tasks = tasksOf(plan);
  const features = new Set(tasks.map(({ parent }) => parent));
  for (const [index, { id, state, spec }] of tasks.entries()) {
    yield* unknownAgent(['tasks', index, 'agent'], plan.tasks[index]?.agent, agents);
    if (features.has(id) && plan.tasks[index]?.check) {
      const cause = `check would never run, as ${quoted(id)} is a feature; give it to one of its tasks, or put it under checks`;
      yield { path: ['tasks', index, 'check'], cause };
    }
    if (state === 'ready' && spec === undefined && !features.has(id)) {
      yield { path: ['tasks', index, 'state'], cause: `state is ready, but ${quoted(id)} has no spec; write one` };
    }
  }
}

function graphProblems(plan: WrittenTasks): Problem[] {
  const tasks = tasksOf(plan);
  const found = graphProblem(tasks);
  if (!found) return [];
  return [{ path: ['tasks', tasks.findLastIndex(({ id }) => id === found.task)], cause: found.problem }];
}
