// What a drill prints: its blows by place, the time that each cost, and the violations.
import { RANDOM } from './deck.ts';
import type { drill } from './drill.ts';

const TARGET_MS = 10_000;

/** One run of `npm run drill`. */
export interface Part {
  seed: number;
  seconds: number;
  lanes: Awaited<ReturnType<typeof drill>>[];
}

function spread(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (share: number) => sorted[Math.ceil(share * sorted.length) - 1];
  return sorted.length > 0 ? { median: at(0.5), p95: at(0.95), max: at(1) } : {};
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

/** @returns The exit code. */
export function report(parts: Part[]): number {
  const lanes = parts.flatMap((part) => part.lanes);
  const recoveries = lanes.flatMap((lane) => lane.recoveries);
  const violations = lanes.flatMap((lane) => lane.violations);
  const jobs = lanes.flatMap((lane) => lane.jobs);

  function table(keyOf: (recovery) => string, clock = 'ms') {
    const row = (key: string) => {
      const own = recoveries.filter((recovery) => keyOf(recovery) === key);
      const kills = own.filter(({ action }) => action === 'kill').length;
      const times = own.flatMap((recovery) => recovery[clock] ?? []);
      const late = times.filter((ms) => ms > TARGET_MS).length;
      return [
        key,
        { kills, suspensions: own.length - kills, timed: times.length, ...spread(times), 'over 10 s': late },
      ];
    };
    console.table(Object.fromEntries([...new Set(recoveries.map(keyOf))].sort().map(row)));
  }

  console.log('Milliseconds from a kill, or from the end of a suspension, until all interrupted work moved again:');
  table(({ point }) => (point === RANDOM ? 'random time' : point.replace(/^(before|during|after) (.*)/, '$2, $1')));
  table(({ action, victim, server }) => `${action} ${victim} (${server})`);
  table(({ action }) => action);
  table(({ action, load }) => `${action}, load ${load < 4 ? 'below 4' : load < 8 ? 'from 4 to 8' : 'over 8'}`);
  console.log('The same, counted from when the command that restarts the supervisor had returned:');
  table(({ action }) => action, 'afterStartMs');
  console.log({
    seeds: parts.map(({ seed }) => seed),
    seconds: sum(parts.map(({ seconds }) => seconds)),
    rounds: sum(lanes.map(({ rounds }) => rounds)),
    turns: Object.fromEntries([...new Set(jobs)].map((job) => [job, jobs.filter((each) => each === job).length])),
    commands: sum(lanes.map(({ commands }) => commands)),
    load: spread(recoveries.map(({ load }) => load)),
    violations,
  });
  return violations.length > 0 || recoveries.some(({ afterStartMs }) => afterStartMs > TARGET_MS) ? 1 : 0;
}
