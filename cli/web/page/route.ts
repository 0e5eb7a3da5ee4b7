// What is being looked at lives in the address, so that reload, back and bookmarks work.
import { taskNode } from '../../../lib/domain/ids.ts';

export interface Route {
  epic?: string;
  view?: string;
  /** The task, as EPIC/TASK, or the spawned node whose drawer is open. */
  node?: string;
}

export const currentRoute = (): Route => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function go(change: Route): void {
  const entries = Object.entries({ ...currentRoute(), ...change }).filter(([, value]) => value);
  location.hash = `#${new URLSearchParams(entries)}`;
}

export const toTask = (epic: string, task: string): Route => ({ epic, node: taskNode(epic, task) });
