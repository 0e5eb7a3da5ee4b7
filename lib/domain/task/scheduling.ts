import { scopesOverlap } from '../../globs/scope.ts';
import type { Task } from './task.ts';

/**
 * Takes up to `count` tasks, in the order given, passing over any whose scope overlaps one that is held or already
 * drawn. With `held` undefined, tasks run one at a time and scopes do not matter.
 */
export function draw(candidates: Iterable<Task>, count: number, held: string[][] | undefined): Task[] {
  const drawn: Task[] = [];
  if (count <= 0) return drawn;
  const scopes = held && [...held];
  for (const task of candidates) {
    if (scopes?.some((scope) => scopesOverlap(scope, task.scope))) continue;
    scopes?.push(task.scope);
    if (drawn.push(task) === count) break;
  }
  return drawn;
}
