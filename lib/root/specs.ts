import { Semaphore } from 'async-mutex';
import type { CheckDraft, CheckScript, PlannedCheck } from '../domain/epic/checks.ts';
import type { BlobId } from '../domain/ids.ts';
import type { PlannedTask, TaskDraft } from '../domain/task/task.ts';
import type { Blobs } from './blobs.ts';

/** Enough syncs in flight to keep the disk busy, and too few to run out of file descriptors. */
const writes = new Semaphore(64);

/** Moves the specs and checks of planned tasks into the blob store. */
export function storeSpecs(blobs: Blobs, tasks: PlannedTask[]): Promise<TaskDraft[]> {
  const store = async (task: PlannedTask): Promise<TaskDraft> => ({
    ...task,
    spec: task.spec && (await blobs.put(task.spec)),
    check: task.check && (await storeScript(blobs, { run: task.check })),
  });
  return Promise.all(tasks.map((task) => writes.runExclusive(() => store(task))));
}

export const storeScript = (blobs: Blobs, { run, files, hidden }: CheckScript): Promise<BlobId> =>
  blobs.put(JSON.stringify({ run, files, hidden: hidden || undefined }));

export const storeChecks = (blobs: Blobs, checks: PlannedCheck[]): Promise<CheckDraft[]> =>
  Promise.all(
    checks.map(async ({ id, about, ...script }) => ({
      id,
      about,
      hidden: script.hidden ?? false,
      script: await storeScript(blobs, script),
    })),
  );
