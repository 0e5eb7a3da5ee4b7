// The spend.jsonl of an epic or node: every model call, written as it happens.
import { existsSync, readFileSync } from 'node:fs';
import { addUsage, NO_USAGE, type Usage } from '../domain/usage.ts';

export interface SpendEntry {
  /** The step's folder and name. */
  step: string;
  usage: Usage;
}

/** An entry starts with its newline, so one that was cut off cannot spoil the next. */
export const parseSpendLog = (text: string): SpendEntry[] =>
  text.split('\n').flatMap((line) => (line.endsWith('}}') ? (JSON.parse(line) as SpendEntry) : []));

export function addUsageTo<K>(sums: Map<K, Usage>, key: K, usage: Usage): void {
  sums.set(key, addUsage(sums.get(key) ?? NO_USAGE, usage));
}

/** A live view asks twice a second, so each file is parsed on from where the last call stopped. */
const tallies = new Map<string, { bytes: number; byTask: Map<string, Usage> }>();

/** What each task has spent, also in a turn that is still running. */
export function readTaskSpend(file: string): Map<string, Usage> {
  const tally = tallies.get(file) ?? { bytes: 0, byTask: new Map<string, Usage>() };
  if (!existsSync(file)) return tally.byTask;
  tallies.set(file, tally);
  const fresh = readFileSync(file).subarray(tally.bytes);
  tally.bytes += fresh.subarray(-2).toString() === '}}' ? fresh.length : Math.max(0, fresh.lastIndexOf('\n'));
  for (const { step, usage } of parseSpendLog(fresh.toString())) {
    // Folders further down are those of reviewers.
    const task = /^tasks\/([^/]+)\/\d+\/[^/]+$/.exec(step)?.[1];
    if (task) addUsageTo(tally.byTask, task, usage);
  }
  return tally.byTask;
}
