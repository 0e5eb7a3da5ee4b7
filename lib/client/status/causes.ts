// What a blocked task waits for in the end.
import { groupBy } from '../../group-by.ts';
import type { TaskView } from './epic-view.ts';

/** The task at the far end of a chain of blocked ones. */
export interface RootCause {
  task: string;
  /** 1 for a task's own need. */
  steps: number;
  /** The task's own need through which the chain leads. */
  via: string;
}

/** By blocked task. Of several causes it is the one that is least likely to clear by itself, and then the nearest. */
export function rootCauses(cards: (TaskView & { lane: string })[]): Map<string, RootCause> {
  const children = groupBy(cards, ({ parent }) => [parent]);
  const waiting = groupBy(
    cards.filter(({ lane }) => lane === 'blocked'),
    ({ id, feature, blockedBy }) => (feature ? (children.get(id) ?? []).map((child) => child.id) : blockedBy),
  );
  const causes = new Map<string, RootCause>();
  for (const lane of ['yours', 'waiting', 'running', 'ready']) {
    const queue = cards.filter((card) => card.lane === lane).map(({ id }) => id);
    for (const via of queue) {
      const { task = via, steps = 0 } = causes.get(via) ?? {};
      for (const { id } of waiting.get(via) ?? []) {
        if (causes.has(id)) continue;
        causes.set(id, { task, steps: steps + 1, via });
        queue.push(id);
      }
    }
  }
  return causes;
}
