import type { TaskCard } from '../api.ts';

/** The tasks that have every word in their id or title: the exact id, then ids with all the words, then the rest. */
export function findTasks<T extends Pick<TaskCard, 'id' | 'title'>>(tasks: T[], query: string): T[] {
  const whole = query.trim().toLowerCase();
  const words = whole.split(/\s+/);
  const ranks: T[][] = [[], [], [], []];
  for (const task of tasks) {
    const [id, title] = [task.id.toLowerCase(), task.title.toLowerCase()];
    if (!words.every((word) => id.includes(word) || title.includes(word))) continue;
    const rank = [id === words.join('-'), title === whole, words.every((word) => id.includes(word)), true];
    ranks[rank.indexOf(true)]?.push(task);
  }
  return ranks.flat();
}
