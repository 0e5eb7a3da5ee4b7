// What architects and reviewers are given to read. These read commits and write blobs, so running them twice is safe.
import { render } from '../lib/agents/prompts/render.ts';
import { summarizeRepository } from '../lib/agents/prompts/repository-summary.ts';
import type { TemplateData } from '../lib/agents/prompts/template-data.ts';
import type { BlobId } from '../lib/domain/ids.ts';
import type { DiffPart } from '../lib/domain/prompt-input.ts';
import type { JobContext } from '../lib/steps/worker-context.ts';
import { abridgeDiff, splitDiff } from '../lib/text/diff.ts';
import { DIFF_TREE } from '../lib/vcs/git.ts';

export function writeFixUp(
  { worker }: JobContext,
  template: 'cold' | 'red-check',
  data: TemplateData,
): Promise<BlobId> {
  return worker.root.blobs.put(render(template, data));
}

export async function describeRepository({ worker, git }: JobContext, commit: string): Promise<BlobId> {
  return worker.root.blobs.put(await summarizeRepository(git, commit));
}

/** One diff, of the files that the commits in `only` changed if it names any. */
export async function prepareDiff(
  { worker, git }: JobContext,
  { from, to, only = [] }: { from: string; to: string; only?: string[] },
): Promise<DiffPart[]> {
  const { blobs } = worker.root;
  const touched = await Promise.all(only.map((commit) => git.changedFiles(`${commit}^`, commit)));
  const compare = (...options: string[]): Promise<string> =>
    git.text('-c', 'core.quotePath=false', ...DIFF_TREE, '-r', '-M', ...options, from, to, '--', ...touched.flat());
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
}
