// Which tasks and edges a graph shows.
import type { Point } from '@dagrejs/dagre';
import { groupBy } from '../../../../lib/group-by.ts';
import type { TaskCard } from '../../api.ts';

export const CARD = { width: 216, height: 70 };

/** `to` cannot be done before `from`. */
export interface Edge {
  from: string;
  to: string;
}

export interface Shape {
  tasks: string[];
  edges: Edge[];
  /** It is drawn in a narrow space, such as a phone's. */
  isNarrow?: boolean;
}

export interface Drawing {
  /** Edges run from top to bottom, and not from left to right. */
  down: boolean;
  width: number;
  height: number;
  /** Top left corners. */
  places: (Point & { id: string })[];
  routes: (Edge & { points: Point[] })[];
}

/** A task waits for its needs and its feature's. A feature waits for its tasks. */
export function edgesOf(tasks: TaskCard[]): Edge[] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  return tasks.flatMap(({ id, needs, parent, feature }) => {
    const inherited = (parent !== null && byId.get(parent)?.needs) || [];
    const before = feature ? [] : [...new Set([...needs, ...inherited])].filter((need) => byId.has(need));
    return [...before.map((from) => ({ from, to: id })), ...(parent === null ? [] : [{ from: id, to: parent }])];
  });
}

/** A feature is drawn only where something waits for it. Elsewhere its name on its tasks' cards says enough. */
export function shapeOf(tasks: TaskCard[], edges: Edge[], shown?: Set<string>): Shape {
  const needed = new Set(tasks.flatMap(({ needs }) => needs));
  const ids = new Set(tasks.filter(({ id, feature }) => !feature || needed.has(id)).map(({ id }) => id));
  const has = (id: string): boolean => ids.has(id) && (shown?.has(id) ?? true);
  return { tasks: [...ids].filter(has), edges: edges.filter(({ from, to }) => has(from) && has(to)) };
}

/** As many tasks as can be read at once. */
export const READABLE = 16;
/** With more than this, a layout takes too long, and a map tells nothing. */
export const MOST_DRAWN = 500;
/** Around one task, neighbours that do not block it are drawn only up to this many cards in all. */
const AROUND_ONE = 7;

/** Where the work is: what has begun or needs a person. With none of those, what is next, or else what landed last. */
export function focusTasks(tasks: TaskCard[]): string[] {
  const byLane = groupBy(tasks, ({ lane }) => [lane]);
  const begun = (['running', 'waiting', 'yours'] as const).flatMap((lane) => byLane.get(lane) ?? []);
  const chosen =
    begun.length > 0 ? begun : (byLane.get('ready') ?? tasks.toSorted((a, b) => (b.wave ?? 0) - (a.wave ?? 0)));
  return chosen.slice(0, READABLE).map(({ id }) => id);
}

/** For each task, the tasks that its edges come from and lead to. */
export interface Neighbours {
  before: (id: string) => string[];
  after: (id: string) => string[];
}

export function neighboursIn(edges: Edge[]): Neighbours {
  const [into, outOf] = [groupBy(edges, ({ to }) => [to]), groupBy(edges, ({ from }) => [from])];
  return {
    before: (id) => (into.get(id) ?? []).map(({ from }) => from),
    after: (id) => (outOf.get(id) ?? []).map(({ to }) => to),
  };
}

/** The seeds, and then what can be reached from them, nearest first. */
function reach(seeds: string[], next: (id: string) => string[], most = Infinity): Set<string> {
  const reached = new Set(seeds);
  for (const id of reached) {
    if (reached.size >= most) break;
    for (const other of next(id)) if (reached.size < most) reached.add(other);
  }
  return reached;
}

export const around = (seeds: string[], { before, after }: Neighbours, most: number): Set<string> =>
  reach(seeds, (id) => [...before(id), ...after(id)], most);

/** A task with all its blockers and their root cause, and a few of its other neighbours. */
export function aroundOne({ id, blockedBy, cause }: TaskCard, { before, after }: Neighbours): Set<string> {
  const near = new Set([id, ...(cause ? [cause.task, cause.via] : []), ...blockedBy.slice(0, MOST_DRAWN)]);
  for (const other of [...after(id).slice(0, AROUND_ONE >> 1), ...before(id), ...after(id)])
    if (near.size < AROUND_ONE) near.add(other);
  return near;
}

/** A task, all that it waits for, and all that waits for it. */
export const relativesOf = (task: string, { before, after }: Neighbours): Set<string> =>
  new Set([...reach([task], before), ...reach([task], after)]);
