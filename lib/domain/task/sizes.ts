// How long tasks are expected to take. It only ranks them, so what counts is how the sizes compare.

export const SIZES = ['small', 'medium', 'large'] as const;

export type TaskSize = (typeof SIZES)[number];

export type ExpectedTimes = Record<TaskSize, number>;

const MINUTE = 60_000;
export const USUAL_TIMES: ExpectedTimes = { small: 3 * MINUTE, medium: 8 * MINUTE, large: 20 * MINUTE };

/** The usual time counts as this many tasks, so that one straggler does not redefine its size. */
const PRIOR_WEIGHT = 3;

export const expectedMs = (times: ExpectedTimes, size: TaskSize = 'medium'): number => times[size];

/** The usual times, moved towards what these tasks took. Times are skewed, so it averages their logarithms. */
export function learnTimes(tasks: { size?: TaskSize; workMs?: number }[]): ExpectedTimes {
  const samples = tasks.flatMap(({ size, workMs }) =>
    size && workMs ? { size, excess: Math.log(workMs / USUAL_TIMES[size]) } : [],
  );
  const sum = (some: typeof samples): number => some.reduce((total, { excess }) => total + excess, 0);
  const overall = samples.length > 0 ? sum(samples) / samples.length : 0;
  const timeOf = (size: TaskSize): number => {
    const own = samples.filter((sample) => sample.size === size);
    const excess = (sum(own) + PRIOR_WEIGHT * overall) / (own.length + PRIOR_WEIGHT);
    return Math.max(1, Math.round(USUAL_TIMES[size] * Math.exp(excess)));
  };
  return { small: timeOf('small'), medium: timeOf('medium'), large: timeOf('large') };
}
