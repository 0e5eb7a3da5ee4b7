import type { PlannedTask, TaskDraft } from '../domain/task/task.ts';
import type { Blobs } from './blobs.ts';

/** Enough syncs in flight to keep the disk busy, and too few to run out of file descriptors. */
const AT_ONCE = 64;

/** Moves the specs of planned tasks into the blob store. */
export async function storeSpecs(blobs: Blobs, tasks: PlannedTask[]): Promise<TaskDraft[]> {
  const store = async (task: PlannedTask): Promise<TaskDraft> => ({
    ...task,
    spec: task.spec && (await blobs.put(task.spec)),
  });
  const drafts: TaskDraft[] = [];
  while (drafts.length < tasks.length)
    drafts.push(...(await Promise.all(tasks.slice(drafts.length, drafts.length + AT_ONCE).map(store))));
  return drafts;
}
