// What the architect is shown of a repository before it reads any of it.
import { plural } from '../../text/format.ts';
import type { Git } from '../../vcs/git.ts';
import { isManifest } from '../../workspace/setup/manifest-files.ts';

const LISTED_PATHS = 400;
const EXCERPT_CHARS = 4000;
const GUIDES = /^(?:readme(?:\.\w+)?|agents\.md|claude\.md|contributing\.md)$/i;

export async function summarizeRepository(git: Git, commit: string): Promise<string> {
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
