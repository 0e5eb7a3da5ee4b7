// What the architect may do to a plan after a failure.
import { LIMITS } from '../../config/limits.ts';
import type { ReplanAction } from '../epic/reviews.ts';
import type { TaskOutline } from '../prompt-input.ts';
import { graphProblem } from './graph-validation.ts';
import type { TaskDraft } from './task.ts';

export interface Revised {
  added: TaskDraft[];
  /** The tasks that were split. */
  dropped: string[];
  /** New `needs`, by task. */
  needs: Map<string, string[]>;
}

/** The graph that these actions make. A split task's parts take its place, since they could not be a level deeper. */
export function revise(graph: TaskOutline[], actions: ReplanAction[]): Revised {
  const revised: Revised = { added: [], dropped: [], needs: new Map() };
  const needsOf = (task: { id: string; needs: string[] }): string[] => revised.needs.get(task.id) ?? task.needs;
  for (const action of actions) {
    if (action.action === 'add') revised.added.push(...action.tasks);
    if (action.action === 'respec' && action.needs) revised.needs.set(action.task, action.needs);
  }
  for (const action of actions) {
    const old = action.action === 'split' && graph.find(({ id }) => id === action.task);
    if (!old) continue;
    const parts = action.into.map(({ id }) => id);
    for (const task of [...graph, ...revised.added].filter((other) => needsOf(other).includes(old.id))) {
      revised.needs.set(
        task.id,
        needsOf(task).flatMap((need) => (need === old.id ? parts : need)),
      );
    }
    revised.dropped.push(old.id);
    revised.added.push(
      ...action.into.map((part) => ({
        ...part,
        parent: old.parent,
        closes: old.closes,
        needs: [...new Set([...needsOf(old), ...part.needs])],
      })),
    );
  }
  return revised;
}

/**
 * Why the actions cannot be taken. Nothing that is done, running or a person's may change.
 * @param failed The task that the architect was asked about, if Fleet and not a person made it what it now is.
 */
export function replanProblem(
  graph: TaskOutline[],
  failed: string | undefined,
  actions: ReplanAction[],
): string | undefined {
  const features = new Set(graph.map(({ parent }) => parent));
  const targets = actions.flatMap((action) => (action.action === 'add' ? [] : action.task));
  for (const [index, id] of targets.entries()) {
    const task = graph.find((candidate) => candidate.id === id);
    if (!task || features.has(id)) return `There is no task ${id} that could be changed.`;
    if (targets.indexOf(id) !== index) return `Task ${id} has two actions, and may have one.`;
    if (id !== failed && (task.state !== 'ready' || task.mode === 'manual'))
      return `Task ${id} is ${task.state} and ${task.mode}, so it is not yours to change.`;
  }
  for (const action of actions) {
    const changesCheck = action.action === 'split' || (action.action === 'respec' && action.check !== undefined);
    if (changesCheck && graph.some(({ id, keepsCheck }) => id === action.task && keepsCheck))
      return `Task ${action.task} has a check that a person approved, so it cannot be split or get another check.`;
  }

  const { added, dropped, needs } = revise(graph, actions);
  const all = [...graph, ...added].map((task) => ({ ...task, needs: needs.get(task.id) ?? task.needs }));
  if (all.length > LIMITS.tasks) return `An epic may have ${LIMITS.tasks} tasks.`;
  const live = new Set(all.filter(({ id, state }) => state !== 'dropped' && !dropped.includes(id)).map(({ id }) => id));
  const known = new Set(graph.flatMap((task) => task.needs).filter((need) => !dropped.includes(need)));
  for (const task of all.filter(({ id }) => live.has(id))) {
    const missing = task.needs.find((need) => !live.has(need) && !known.has(need));
    if (missing) return `Task ${task.id} needs ${missing}, which does not exist or is dropped.`;
  }
  const adopted = added.find(
    ({ parent }) => parent !== undefined && !features.has(parent) && graph.some(({ id }) => id === parent),
  );
  if (adopted) return `Task ${adopted.id} has the parent ${adopted.parent}, which is not a feature.`;
  const found = graphProblem(all);
  return found && `task ${found.task}: ${found.problem}`;
}
