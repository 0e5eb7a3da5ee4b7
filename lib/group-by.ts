/** `Map.groupBy`, which Node 20 lacks. An item may have several keys, or none. */
export function groupBy<T, K>(items: Iterable<T>, keysOf: (item: T) => K[]): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    for (const key of keysOf(item)) {
      const group = groups.get(key);
      if (group) group.push(item);
      else groups.set(key, [item]);
    }
  }
  return groups;
}
