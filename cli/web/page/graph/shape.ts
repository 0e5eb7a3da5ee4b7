// Which tasks and edges a graph shows.
import type { Point } from '@dagrejs/dagre';
import { groupBy } from '../../../../lib/group-by.ts';
import type { TaskCard, Tone } from '../../api.ts';

export const CARD = { width: 208, height: 66 };

/** `to` cannot be done before `from`. */
export interface Edge {
  from: string;
  to: string;
}

export interface Shape {
  tasks: string[];
  edges: Edge[];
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

/** Where the work is: what runs or needs a person. With none of those, what is next, or else what landed last. */
export function focusTasks(tasks: TaskCard[]): TaskCard[] {
  const having = (...tones: Tone[]): TaskCard[] => tones.flatMap((tone) => tasks.filter((task) => task.tone === tone));
  const choices = [
    having('running', 'yours'),
    having('ready'),
    tasks.toSorted((a, b) => (b.wave ?? 0) - (a.wave ?? 0)),
  ];
  return choices.find(({ length }) => length > 0) ?? [];
}

/** The seeds, and then their nearest neighbours, up to a readable number. */
export function around(seeds: string[], edges: Edge[]): Set<string> {
  const near = new Set(seeds.slice(0, READABLE));
  for (const id of near) {
    for (const { from, to } of edges) {
      if (near.size >= READABLE) return near;
      if (from === id || to === id) near.add(from).add(to);
    }
  }
  return near;
}

/** A task, all that it waits for, and all that waits for it. */
export function relativesOf(task: string, edges: Edge[]): Set<string> {
  function reach(start: keyof Edge, end: keyof Edge): Set<string> {
    const next = groupBy(edges, (edge) => [edge[start]]);
    const reached = new Set([task]);
    for (const id of reached) next.get(id)?.forEach((edge) => reached.add(edge[end]));
    return reached;
  }
  return new Set([...reach('from', 'to'), ...reach('to', 'from')]);
}
