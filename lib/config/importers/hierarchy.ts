/** Other tools nest to any depth and close a parent by hand. Fleet has one level of features, which close themselves. */
import { groupBy } from '../../group-by.ts';
import { isOpen, type ImportedItem } from './source.ts';

export interface FlattenedItem extends ImportedItem {
  /** What it was nested under, nearest first. */
  ancestors: ImportedItem[];
  isFeature: boolean;
}

const MAX_DEPTH = 20;

/** The items with at most one level of parents. The levels between are removed, and their children take their needs. */
export function flatten(items: ImportedItem[]): FlattenedItem[] {
  const byId = new Map(items.map((item) => [item.id, item]));
  const placed = items.map((item): FlattenedItem => ({ ...item, ...lineage(item, byId), isFeature: false }));
  const children = groupBy(placed, ({ ancestors }) => idsOf(ancestors.slice(0, 1)));
  // A parent becomes a feature only if the state that a feature takes from its children is the one that it has.
  const features = new Set(
    items.filter((item) => {
      const own = children.get(item.id) ?? [];
      if (isOpen(item)) return own.some(isOpen);
      const settled = own.some(({ status }) => status === 'done') ? 'done' : 'dropped';
      return own.length > 0 && !own.some(isOpen) && item.status === settled;
    }),
  );
  const above = new Map<FlattenedItem, ImportedItem[]>();
  for (const item of placed) {
    const end = item.ancestors.findIndex((ancestor) => !features.has(ancestor));
    above.set(item, item.ancestors.slice(0, end === -1 ? undefined : end));
    item.isFeature = features.has(byId.get(item.id) ?? item);
  }
  const isBetween = (item: FlattenedItem): boolean => item.isFeature && above.get(item)?.length !== 0;
  const between = new Set(idsOf(placed.filter(isBetween)));
  const leaves = groupBy(placed, (item) => (item.isFeature || item.status === 'dropped' ? [] : idsOf(above.get(item))));
  const below = groupBy(placed, (item) => idsOf(above.get(item)));

  /** Waiting for its own children is what a feature does anyway. */
  const needsOf = (item: ImportedItem): string[] => {
    const own = new Set(idsOf(below.get(item.id)));
    return [...new Set(item.needs)]
      .filter((need) => !own.has(need))
      .flatMap((need) => (between.has(need) ? idsOf(leaves.get(need)) : need));
  };
  return placed
    .filter((item) => !isBetween(item))
    .map((item) => {
      const chain = above.get(item) ?? [];
      const needs = [...new Set([item, ...chain.slice(0, -1)].flatMap(needsOf))];
      const holds = item.isFeature ? [] : [...item.holds, ...hierarchyHolds(item, children.has(item.id))];
      return { ...item, parent: chain.at(-1)?.id, needs, holds };
    });
}

function lineage(item: ImportedItem, byId: Map<string, ImportedItem>): Pick<FlattenedItem, 'ancestors' | 'holds'> {
  const ancestors: ImportedItem[] = [];
  for (let id = item.parent; id !== undefined; id = ancestors.at(-1)?.parent) {
    const parent = byId.get(id);
    if (!parent) return { ancestors, holds: [...item.holds, `it belongs to ${id}, which is not in the file`] };
    if (ancestors.push(parent) > MAX_DEPTH)
      return { ancestors: [], holds: [...item.holds, `its parents form a circle, or more than ${MAX_DEPTH} levels`] };
  }
  return { ancestors, holds: item.holds };
}

function hierarchyHolds(item: FlattenedItem, hasChildren: boolean): string[] {
  const inherited = item.ancestors.flatMap((ancestor) => {
    if (ancestor.status === 'dropped') return `it belongs to ${ancestor.id}, which was given up`;
    return isOpen(ancestor) ? ancestor.holds.map((hold) => `it belongs to ${ancestor.id}: ${hold}`) : [];
  });
  if (hasChildren) return [...inherited, 'it is still open, although its children are closed'];
  if (item.isGroup) return [...inherited, 'it is an epic with no children'];
  return item.status === 'taken' ? [...inherited, 'somebody has started it'] : inherited;
}

const idsOf = (items: ImportedItem[] = []): string[] => items.map(({ id }) => id);
