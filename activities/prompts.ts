// What architects and reviewers are given to read.
import { render } from '../lib/agents/prompts/render.ts';
import { summarizeRepository } from '../lib/agents/prompts/repository-summary.ts';
import type { BlobId } from '../lib/domain/ids.ts';
import type { Job } from '../lib/domain/job.ts';
import type { DiffPart } from '../lib/domain/prompt-input.ts';
import type { WorkerContext } from '../lib/steps/worker-context.ts';
import { abridgeDiff, splitDiff } from '../lib/text/diff.ts';

/** These read commits and write blobs, so running them twice is safe. */
export interface PromptActivities {
  writeColdFixUp(output: string): Promise<BlobId>;
  describeRepository(job: Job, commit: string): Promise<BlobId>;
  /** One diff, of the files that the commits in `only` changed if it names any. */
  prepareDiff(job: Job, range: { from: string; to: string; only?: string[] }): Promise<DiffPart[]>;
}

export function promptActivities(worker: WorkerContext): PromptActivities {
  const { blobs } = worker.root;
  return {
    writeColdFixUp: (output) => blobs.put(render('cold', { output })),

    async describeRepository(job, commit) {
      return blobs.put(await summarizeRepository((await worker.resources(job)).repository.git, commit));
    },

    async prepareDiff(job, { from, to, only = [] }) {
      const { git } = (await worker.resources(job)).repository;
      const touched = await Promise.all(only.map((commit) => git.changedFiles(`${commit}^`, commit)));
      const compare = (...options: string[]): Promise<string> =>
        git.text('-c', 'core.quotePath=false', 'diff-tree', '-r', '-M', ...options, from, to, '--', ...touched.flat());
      const files = await blobs.put((await compare('--name-status')).trimEnd());
      const parts = splitDiff(abridgeDiff(await compare('-p', '--no-ext-diff', '--no-textconv')));
      return Promise.all(
        parts.map(async (part, index) => ({
          text: await blobs.put(part.trimEnd()),
          number: index + 1,
          of: parts.length,
          files,
        })),
      );
    },
  };
}
