// `npm run bench [NAME...]`. Every figure is a ratio of two things that this one run measures.
import { cpus } from 'node:os';
import { commands } from './commands.ts';
import { SCHEDULES } from './makespan.ts';
import { largeRepository, overhead, recovery, scale, startAndEnd } from './overhead.ts';
import { webPage } from './page.ts';
import { runners } from './runners.ts';
import { SEED } from './workloads.ts';

const BENCHMARKS = {
  ...SCHEDULES,
  overhead,
  'start-and-end': startAndEnd,
  recovery,
  scale,
  'large-repository': largeRepository,
  runners,
  commands,
  page: webPage,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
const unknown = names.find((name) => !(name in BENCHMARKS));
if (unknown) {
  console.error(`There is no benchmark ${unknown}. There are: ${Object.keys(BENCHMARKS).join(', ')}`);
  process.exit(2);
}

console.log(`Node ${process.version}, ${cpus().length} cores, seed ${SEED}`);
for (const name of names) {
  console.log(`\n${name}`);
  for await (const { what, value, unit = 'x', atMost, atLeast } of BENCHMARKS[name]()) {
    if (value === undefined) {
      console.log(`  ${what}`);
      continue;
    }
    const met = value <= (atMost ?? Infinity) && value >= (atLeast ?? 0);
    const target = atMost === undefined ? atLeast && `at least ${atLeast}` : `at most ${atMost}`;
    console.log(
      `  ${what}: ${Number(value.toFixed(2))}${unit}${target ? ` (${target}: ${met ? 'met' : 'MISSED'})` : ''}`,
    );
    if (!met) process.exitCode = 1;
  }
}
