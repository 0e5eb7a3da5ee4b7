// What is being looked at lives in the address, so that reload, back and bookmarks work.
import { useEffect, useState } from 'preact/hooks';
import { taskNode } from '../../../lib/domain/ids.ts';

export interface Route {
  epic?: string;
  view?: string;
  /** The task, as EPIC/TASK, or the spawned node whose drawer is open. */
  node?: string;
}

const current = (): Route => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function go(change: Route): void {
  const entries = Object.entries({ ...current(), ...change }).filter(([, value]) => value);
  location.hash = `#${new URLSearchParams(entries)}`;
}

export const toTask = (epic: string, task: string): Route => ({ epic, node: taskNode(epic, task) });

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const update = (): void => setRoute(current());
    update();
    addEventListener('hashchange', update);
    return () => removeEventListener('hashchange', update);
  }, []);
  return route;
}
