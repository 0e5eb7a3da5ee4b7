// From the time to a place on the axis. An epic can wait a night for a person, so long lulls are folded.
export interface Stretch {
  from: number;
  to: number;
}

export interface Scale {
  /** From 0 to 1. */
  place: (at: number) => number;
  timeAt: (place: number) => number;
  /** The share of the axis that a millisecond of work takes. */
  perMs: number;
  folds: Stretch[];
}

/** A lull is drawn no longer than this share of the time worked. */
const FOLDED = 0.08;

/** @param lulls In order, and apart from each other. */
export function scaleOf({ from, to }: Stretch, lulls: Stretch[]): Scale {
  const lengthOf = (stretch: Stretch): number => stretch.to - stretch.from;
  const worked = lulls.reduce((left, lull) => left - lengthOf(lull), to - from);
  const kept = Math.max(1, worked * FOLDED);
  const folds = lulls.filter((lull) => lengthOf(lull) > kept);
  const total = Math.max(
    1,
    folds.reduce((left, fold) => left - lengthOf(fold) + kept, to - from),
  );

  function place(at: number): number {
    const saved = (fold: Stretch): number =>
      Math.min(1, Math.max(0, (at - fold.from) / lengthOf(fold))) * (lengthOf(fold) - kept);
    return folds.reduce((left, fold) => left - saved(fold), at - from) / total;
  }
  function timeAt(wanted: number): number {
    const skipped = (fold: Stretch): number =>
      Math.min(1, Math.max(0, ((wanted - place(fold.from)) * total) / kept)) * (lengthOf(fold) - kept);
    return folds.reduce((at, fold) => at + skipped(fold), from + wanted * total);
  }
  return { place, timeAt, perMs: 1 / total, folds };
}

/** The parts of `rests` in which none of `work` went on. */
export function lullsIn(rests: Stretch[], work: Stretch[]): Stretch[] {
  return rests.flatMap(({ from, to }) => {
    const quietFrom = work.reduce((latest, each) => (each.from < to ? Math.max(latest, each.to) : latest), from);
    return quietFrom < to ? { from: quietFrom, to } : [];
  });
}
