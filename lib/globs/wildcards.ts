/** Any number of anything: `*` among characters, `**` among names. */
export const MANY = 'many';

/** One way past a position of a pattern: take one thing that fits `accepts`, then go `skip` positions on. */
export interface Transition<T> {
  accepts: T;
  skip: number;
}

export type Sequence<T> = (typeof MANY | Transition<T>[])[];

export function one<T>(accepts: T): Transition<T>[] {
  return [{ accepts, skip: 1 }];
}

/** Whether something fits both patterns. It visits each pair of positions at most once, and never backtracks. */
export function intersect<T>(a: Sequence<T>, b: Sequence<T>, overlap: (x: T, y: T) => boolean): boolean {
  const width = b.length + 1;
  const reached = new Set([0]);
  const reach = (i: number, j: number): unknown => reached.add(i * width + j);
  for (const pair of reached) {
    const i = Math.floor(pair / width);
    const j = pair % width;
    if (i === a.length && j === b.length) return true;
    const xs = a[i] ?? [];
    const ys = b[j] ?? [];
    if (xs === MANY) reach(i + 1, j);
    if (ys === MANY) reach(i, j + 1);
    if (xs !== MANY && ys !== MANY) {
      for (const x of xs) for (const y of ys) if (overlap(x.accepts, y.accepts)) reach(i + x.skip, j + y.skip);
    } else if (xs !== MANY) {
      for (const x of xs) reach(i + x.skip, j);
    } else if (ys !== MANY) {
      for (const y of ys) reach(i, j + y.skip);
    }
  }
  return false;
}
