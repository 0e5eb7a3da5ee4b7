// From the time to a place on the axis. An epic can wait a night for a person, so long idle periods are folded.
export interface Interval {
  from: number;
  to: number;
}

export interface Scale {
  /** From 0 to 1. */
  place: (at: number) => number;
  timeAt: (place: number) => number;
  /** The share of the axis that a millisecond of work takes. */
  perMs: number;
  folds: Interval[];
}

/** An idle period is drawn no longer than this share of the time worked. */
const FOLDED = 0.08;

/** @param idle In order, and apart from each other. */
export function scaleOf({ from, to }: Interval, idle: Interval[]): Scale {
  const lengthOf = (interval: Interval): number => interval.to - interval.from;
  const worked = idle.reduce((left, period) => left - lengthOf(period), to - from);
  const kept = Math.max(1, worked * FOLDED);
  const folds = idle.filter((period) => lengthOf(period) > kept);
  const total = Math.max(
    1,
    folds.reduce((left, fold) => left - lengthOf(fold) + kept, to - from),
  );

  function place(at: number): number {
    const saved = (fold: Interval): number =>
      Math.min(1, Math.max(0, (at - fold.from) / lengthOf(fold))) * (lengthOf(fold) - kept);
    return folds.reduce((left, fold) => left - saved(fold), at - from) / total;
  }
  function timeAt(wanted: number): number {
    const skipped = (fold: Interval): number =>
      Math.min(1, Math.max(0, ((wanted - place(fold.from)) * total) / kept)) * (lengthOf(fold) - kept);
    return folds.reduce((at, fold) => at + skipped(fold), from + wanted * total);
  }
  return { place, timeAt, perMs: 1 / total, folds };
}

/** The parts of `waits` in which none of `work` went on. */
export function idlePeriodsIn(waits: Interval[], work: Interval[]): Interval[] {
  return waits.flatMap(({ from, to }) => {
    const quietFrom = work.reduce((latest, each) => (each.from < to ? Math.max(latest, each.to) : latest), from);
    return quietFrom < to ? { from: quietFrom, to } : [];
  });
}
