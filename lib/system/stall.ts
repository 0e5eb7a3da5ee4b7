// Tells a program that hangs from one that is slow: a slow one uses the processor or moves data.
import { readFile } from 'node:fs/promises';
import { AwakeTimer } from './awake-timer.ts';
import { poll } from './poll.ts';
import { listProcesses, listTree, type ProcessEntry } from './process-table.ts';
import { signal } from './process.ts';

const GRACE_MS = 5000;

/**
 * Calls `onStall` once a process and its descendants have done nothing for `idleMs` of awake time, or up to half
 * as much again.
 * @returns The function that ends the watch.
 */
export function watchForStall(pid: number, idleMs: number, onStall: () => void): () => void {
  const samples: string[] = [];
  let isOver = false;
  const wait = (): AwakeTimer => new AwakeTimer(idleMs / 2, () => void sample());
  let timer = wait();
  async function sample(): Promise<void> {
    // A machine that is too busy to list its processes has shown no hang.
    samples.unshift(await progressOf(pid).catch(() => String(Date.now())));
    samples.splice(3);
    if (isOver) return;
    if (samples.length === 3 && new Set(samples).size === 1) onStall();
    else timer = wait();
  }
  return () => {
    isOver = true;
    timer.stop();
  };
}

/** Changes whenever any process of the tree does something. */
async function progressOf(pid: number): Promise<string> {
  // Only Linux counts transfers. They show progress on a slow disk, where processor time barely grows.
  const progress = async ({ pid, cpu }: ProcessEntry): Promise<string> =>
    `${pid} ${cpu} ${await readFile(`/proc/${pid}/io`, 'utf8').catch(() => '')}`;
  return (await Promise.all((await listTree(pid)).map(progress))).join();
}

/** Ends a process and its descendants, suspended or not. They get SIGTERM first, so git removes its lock files. */
export async function endTree(pid: number): Promise<void> {
  const births = new Map((await listTree(pid)).map((entry) => [entry.pid, entry.birth]));
  const living = async (): Promise<number[]> =>
    (await listProcesses()).flatMap((entry) => (births.get(entry.pid) === entry.birth ? entry.pid : []));
  for (const name of ['SIGTERM', 'SIGCONT'] as const) for (const each of births.keys()) signal(each, name);
  if (await poll(async () => (await living()).length === 0, GRACE_MS)) return;
  for (const each of await living()) signal(each, 'SIGKILL');
}
