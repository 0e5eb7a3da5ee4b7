/** Of the runs with the same key, the last. Both forges count their ids up. */
export function latestRuns<Run extends { id: number }>(runs: Run[], keyOf: (run: Run) => string): Run[] {
  return [...new Map(runs.toSorted((a, b) => a.id - b.id).map((run) => [keyOf(run), run])).values()];
}
