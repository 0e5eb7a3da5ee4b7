/** Other tools nest to any depth and close a parent by hand. Fleet has one level of features, which close themselves. */
import { isOpen, type Item } from './source.ts';

export interface Placed extends Item {
  /** What it was nested under, nearest first. */
  ancestors: Item[];
  isFeature: boolean;
}

const MAX_DEPTH = 20;

/** The items with at most one level of parents. Those between the top and the leaves hand their needs down, and go. */
export function flatten(items: Item[]): Placed[] {
  const byId = new Map(items.map((item) => [item.id, item]));
  const placed = items.map((item): Placed => ({ ...item, ...lineage(item, byId), isFeature: false }));
  const children = groupBy(placed, ({ ancestors }) => ancestors.slice(0, 1));
  // Where a feature would come to another state than the parent has, the two are not linked.
  const features = new Set(
    items.filter((item) => {
      const own = children.get(item.id) ?? [];
      return isOpen(item)
        ? own.some(isOpen)
        : own.length > 0 && [item, ...own].every(({ status }) => status === 'done');
    }),
  );
  const above = new Map<Placed, Item[]>();
  for (const item of placed) {
    const end = item.ancestors.findIndex((ancestor) => !features.has(ancestor));
    above.set(item, item.ancestors.slice(0, end === -1 ? undefined : end));
    item.isFeature = features.has(byId.get(item.id) ?? item);
  }
  const isBetween = (item: Placed): boolean => item.isFeature && above.get(item)?.length !== 0;
  const between = new Set(placed.filter(isBetween).map(({ id }) => id));
  const leaves = groupBy(placed, (item) =>
    item.isFeature || item.status === 'dropped' ? [] : (above.get(item) ?? []),
  );
  const below = groupBy(placed, (item) => above.get(item) ?? []);

  /** Waiting for its own children is what a feature does anyway. */
  const needsOf = (item: Item): string[] => {
    const own = new Set(below.get(item.id)?.map(({ id }) => id));
    return [...new Set(item.needs)]
      .filter((need) => !own.has(need))
      .flatMap((need) => (between.has(need) ? (leaves.get(need) ?? []).map(({ id }) => id) : need));
  };
  return placed
    .filter((item) => !isBetween(item))
    .map((item) => {
      const chain = above.get(item) ?? [];
      const needs = [...new Set([item, ...chain.slice(0, -1)].flatMap(needsOf))];
      const holds = item.isFeature ? [] : [...item.holds, ...placeHolds(item, children.has(item.id))];
      return { ...item, parent: chain.at(-1)?.id, needs, holds };
    });
}

function lineage(item: Item, byId: Map<string, Item>): Pick<Placed, 'ancestors' | 'holds'> {
  const ancestors: Item[] = [];
  for (let id = item.parent; id !== undefined; id = ancestors.at(-1)?.parent) {
    const parent = byId.get(id);
    if (!parent) return { ancestors, holds: [...item.holds, `it belongs to ${id}, which is not in the file`] };
    if (ancestors.push(parent) > MAX_DEPTH)
      return { ancestors: [], holds: [...item.holds, `its parents form a circle, or more than ${MAX_DEPTH} levels`] };
  }
  return { ancestors, holds: item.holds };
}

function placeHolds(item: Placed, hasChildren: boolean): string[] {
  const inherited = item.ancestors.flatMap((ancestor) => {
    if (ancestor.status === 'dropped') return `it belongs to ${ancestor.id}, which was given up`;
    return isOpen(ancestor) ? ancestor.holds.map((hold) => `it belongs to ${ancestor.id}: ${hold}`) : [];
  });
  if (hasChildren) return [...inherited, 'it is still open, although its children are closed'];
  if (item.isGroup) return [...inherited, 'it is an epic with no children'];
  return item.status === 'taken' ? [...inherited, 'somebody has started it'] : inherited;
}

function groupBy(items: Placed[], keysOf: (item: Placed) => Item[]): Map<string, Placed[]> {
  const groups = new Map<string, Placed[]>();
  for (const item of items) {
    for (const { id } of keysOf(item)) if (!groups.get(id)?.push(item)) groups.set(id, [item]);
  }
  return groups;
}
