// Runs an epic's own activities in this process, without Temporal, and leaves nothing behind.
import { mkdtempSync } from 'node:fs';
import { fetchCommit } from '../../activities/vcs.ts';
import type { Job } from '../domain/job.ts';
import type { EpicRecord } from '../domain/records.ts';
import { FleetError } from '../errors.ts';
import { Root } from '../root/root.ts';
import { WorkerContext } from '../steps/worker-context.ts';
import { readJson, writeJson } from '../system/json-file.ts';
import { removeTree } from '../system/remove-tree.ts';
import { HOSTS_FILE } from '../workspace/setup/dependencies.ts';

export const SCRATCH_ID = 'trial';

/** Ctrl-C ended the work. */
export class Interrupted extends FleetError {
  constructor() {
    super('Interrupted. Nothing was changed.');
  }
}

/** It lies inside the real root, so that it is as private and on the same filesystem. */
export async function withScratchRoot<T>(parent: Root, use: (root: Root) => Promise<T>): Promise<T> {
  const root = new Root(mkdtempSync(parent.file(`trial-${parent.identity.id}-`)));
  try {
    return await use(root);
  } finally {
    await removeTree(root.path);
  }
}

/** Its jobs must have the instance id `SCRATCH_ID`. Ctrl-C stops them. */
export function withScratchWorker<T>(parent: Root, use: (worker: WorkerContext) => Promise<T>): Promise<T> {
  return withScratchRoot(parent, async (root) => {
    const worker = new WorkerContext(root, process.env, undefined, parent);
    const all = { instanceId: SCRATCH_ID, folder: '' };
    const stop = (): void => void worker.steps.stop(all);
    process.on('SIGINT', stop);
    return use(worker).finally(() => {
      process.off('SIGINT', stop);
      if (worker.steps.isStopped(all)) throw new Interrupted();
    });
  });
}

/** A job with an epic's settings, in a repository that has its base and its head. */
export function withEpicCopy<T>(
  root: Root,
  { instanceId, settings, base, head }: EpicRecord,
  use: (worker: WorkerContext, job: Job) => Promise<T>,
): Promise<T> {
  return withScratchWorker(root, async (worker) => {
    const copied = await worker.root.blobs.put(JSON.stringify(root.settings(settings)));
    const job = { instanceId: SCRATCH_ID, settings: copied, userCommit: base.commit, folder: 'copy' };
    for (const commit of [base.commit, head]) await fetchCommit(await worker.jobContext(job), commit);
    // Learning them again would take one more run of `setup`.
    const hosts = readJson(root.instance(instanceId, 'dependencies', HOSTS_FILE));
    if (hosts) await writeJson(worker.root.instance(SCRATCH_ID, 'dependencies', HOSTS_FILE), hosts);
    return use(worker, job);
  });
}
