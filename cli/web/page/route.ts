// What is being looked at lives in the address, so that reload, back and bookmarks work.
import { parseTaskNode, taskNode } from '../../../lib/domain/ids.ts';

export interface Route {
  epic?: string;
  view?: string;
  /** The task, as EPIC/TASK, or the spawned node whose drawer is open. */
  node?: string;
  /** A view may keep more of its own. */
  [key: string]: string | undefined;
}

export const currentRoute = (): Route => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** Goes to exactly this route. */
export function goTo(route: Route): void {
  const entries = Object.entries(route).flatMap(([key, value]) => (value ? [[key, value]] : []));
  location.hash = `#${new URLSearchParams(entries)}`;
}

/** Changes these keys, and keeps the others. */
export const go = (change: Route): void => goTo({ ...currentRoute(), ...change });

export const toTask = (epic: string, task: string): Route => ({ epic, node: taskNode(epic, task) });

export const toNode = (node: string): Route => ({ epic: parseTaskNode(node)?.epic, node });
