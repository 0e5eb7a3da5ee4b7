/** Real files repeat ids: two branches were merged, or a model lost count. */
import { groupBy } from '../../group-by.ts';
import { quoted } from '../../text/spelling.ts';
import { noteOn, type ImportedItem } from './source.ts';

interface Renamed<T> {
  items: T[];
  /** For each id in the file, the items that were written with it. */
  written: Map<string, T[]>;
  notes: string[];
}

/** The first item with an id keeps it, and the next ones become `ID-2`, `ID-3` and so on. */
export function renameRepeats<T extends { id: string; title: string }>(given: T[]): Renamed<T> {
  const items = given.map((item) => ({ ...item }));
  const written = groupBy(items, ({ id }) => [id]);
  const notes: string[] = [];
  for (const [id, copies] of written) {
    let suffix = 1;
    for (const copy of copies.slice(1)) {
      do copy.id = `${id}-${++suffix}`;
      while (written.has(copy.id));
      notes.push(`The id ${id} is repeated, so ${quoted(copy.title)} is now ${copy.id}.`);
    }
  }
  return { items, written, notes };
}

/**
 * Also follows the links to a repeated id. A child belongs to the nearest such item above it. A need means the siblings
 * with that id, or else every item that has it.
 */
export function withUniqueIds(given: ImportedItem[]): Pick<Renamed<ImportedItem>, 'items' | 'notes'> {
  const { items, written, notes } = renameRepeats(given);
  const nearest = new Map<string | undefined, string>();
  for (const [index, item] of items.entries()) {
    item.parent = nearest.get(item.parent) ?? item.parent;
    const { id, parent } = given[index] ?? item;
    if (id !== parent) nearest.set(id, item.id);
  }
  for (const item of items) {
    item.needs = item.needs.flatMap((need) => {
      const copies = written.get(need) ?? [];
      if (copies.length < 2) return need;
      const others = copies.filter((copy) => copy !== item);
      const siblings = others.filter(({ parent }) => parent !== undefined && parent === item.parent);
      return (siblings.length > 0 ? siblings : others).map(({ id }) => id);
    });
  }
  return { items, notes };
}

/** A tracker's export may hold one issue several times. To rename those would have its work done twice. */
export function latestVersions<T>(
  records: T[],
  describe: (record: T) => { id: string; identity: string; updated: unknown },
): { latest: T[]; notes: string[] } {
  const described = records.map((record) => ({ record, ...describe(record) }));
  const timeOf = ({ updated }: { updated: unknown }): number => Date.parse(String(updated)) || 0;
  const issues = [...groupBy(described, ({ id, identity }) => [JSON.stringify([id, identity])]).values()];
  const repeated = issues.flatMap(([, second]) => second?.id ?? []);
  return {
    latest: issues.map((versions) => versions.reduce((a, b) => (timeOf(a) > timeOf(b) ? a : b)).record),
    notes: noteOn('Only the latest version is read of the issues that the file repeats', repeated),
  };
}
