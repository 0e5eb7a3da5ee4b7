import { Semaphore } from 'async-mutex';
import type { PlannedTask, TaskDraft } from '../domain/task/task.ts';
import type { Blobs } from './blobs.ts';

/** Enough syncs in flight to keep the disk busy, and too few to run out of file descriptors. */
const writes = new Semaphore(64);

/** Moves the specs of planned tasks into the blob store. */
export function storeSpecs(blobs: Blobs, tasks: PlannedTask[]): Promise<TaskDraft[]> {
  const store = (spec: string): Promise<string> => writes.runExclusive(() => blobs.put(spec));
  return Promise.all(tasks.map(async (task) => ({ ...task, spec: task.spec && (await store(task.spec)) })));
}
