import { availableParallelism, cpus } from 'node:os';

/** With less idle time than this, another suite would only slow down those that run. */
const IDLE_SHARE = 0.25;

/** @returns The work's result and, if the machine had no core to spare meanwhile, how many it has. */
export async function watchCores<T extends object>(work: () => Promise<T>): Promise<T & { busyCores?: number }> {
  const before = coreTimes();
  const result = await work();
  const after = coreTimes();
  const isBusy = after.idle - before.idle < IDLE_SHARE * (after.all - before.all);
  return isBusy ? { ...result, busyCores: availableParallelism() } : result;
}

function coreTimes(): { idle: number; all: number } {
  const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);
  const times = cpus().map((core) => core.times);
  return { idle: sum(times.map(({ idle }) => idle)), all: sum(times.flatMap((each) => Object.values(each))) };
}
