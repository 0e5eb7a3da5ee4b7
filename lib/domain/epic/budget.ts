// The bound on what an epic spends where fleet.yaml sets none. Tokens read from a cache count, as agents report them.
import type { Task } from '../task/task.ts';

/** For framing, planning and the epic gate. */
export const BASE_TOKENS = 100_000_000;
/** A turn of 50 model calls on a context of 100,000 tokens takes a quarter of this. Repairs and review have the rest. */
export const TOKENS_PER_TASK = 20_000_000;

/** Tasks that the architect or a reviewer added later bring no budget, for those are what a runaway is made of. */
export function defaultBudget(tasks: Pick<Task, 'origin' | 'generation'>[]): number {
  return BASE_TOKENS + TOKENS_PER_TASK * tasks.filter(({ origin, generation }) => !origin && !generation).length;
}
