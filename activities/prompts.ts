// What architects and reviewers are given to read.
import { render } from '../lib/agents/prompts/render.ts';
import type { BlobId } from '../lib/domain/ids.ts';
import type { Job } from '../lib/domain/job.ts';
import type { DiffPart } from '../lib/domain/prompt-input.ts';
import type { WorkerContext } from '../lib/steps/worker-context.ts';
import { abridgeDiff, splitDiff } from '../lib/text/diff.ts';
import { plural } from '../lib/text/format.ts';
import type { Git } from '../lib/vcs/git.ts';
import { isManifest } from '../lib/workspace/setup/manifest-files.ts';

/** These read commits and write blobs, so running them twice is safe. */
export interface PromptActivities {
  writeColdFixUp(output: string): Promise<BlobId>;
  describeRepository(job: Job, commit: string): Promise<BlobId>;
  /** One diff, of the files that the commits in `only` changed if it names any. */
  prepareDiff(job: Job, range: { from: string; to: string; only?: string[] }): Promise<DiffPart[]>;
}

const LISTED_PATHS = 400;
const EXCERPT_CHARS = 4000;
const GUIDES = /^(?:readme(?:\.\w+)?|agents\.md|claude\.md|contributing\.md)$/i;

export function promptActivities(worker: WorkerContext): PromptActivities {
  const { blobs } = worker.root;
  return {
    writeColdFixUp: (output) => blobs.put(render('cold', { output })),

    async describeRepository(job, commit) {
      return blobs.put(await takeInventory((await worker.resources(job)).repository.git, commit));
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

async function takeInventory(git: Git, commit: string): Promise<string> {
  const paths = await git.list('ls-tree', '-rz', '--name-only', commit);
  const manifests = paths.filter((path) => !path.includes('/') && isManifest(path));
  const excerpts = await Promise.all(
    [...paths.filter((path) => GUIDES.test(path)), ...manifests].map(async (path) => {
      const text = await git.text('cat-file', '-p', `${commit}:${path}`);
      return `--- ${path}${text.length > EXCERPT_CHARS ? ' (only its start)' : ''} ---\n${text.slice(0, EXCERPT_CHARS).trimEnd()}`;
    }),
  );
  const log = await git.line('log', '-10', '--format=%s', commit);
  return [
    `--- ${plural(paths.length, 'file')} ---\n${outlinePaths(paths)}`,
    `--- latest commits ---\n${log}`,
    ...excerpts,
  ].join('\n\n');
}

/** Every path if they are few. Otherwise folders with their counts, as deep as fits. */
function outlinePaths(paths: string[]): string {
  for (let depth = 8; ; depth--) {
    const counts = new Map<string, number>();
    for (const path of paths) {
      const parts = path.split('/');
      const entry = parts.length > depth ? `${parts.slice(0, depth).join('/')}/` : path;
      counts.set(entry, (counts.get(entry) ?? 0) + 1);
    }
    if (counts.size > LISTED_PATHS && depth > 1) continue;
    const lines = [...counts].map(([entry, count]) =>
      entry.endsWith('/') ? `${entry} (${plural(count, 'file')})` : entry,
    );
    return [...lines.slice(0, LISTED_PATHS), ...(lines.length > LISTED_PATHS ? ['…'] : [])].join('\n');
  }
}
