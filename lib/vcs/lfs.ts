// Git LFS keeps a file's content outside of commits, which hold only a pointer to it. So it is copied separately.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { copyFile, mkdir, rename } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { Git } from './git.ts';

const POINTER_LINE = /^\+?oid sha256:([0-9a-f]{64})$/gm;

/** The ids of the content that a pointer names, or that the added lines of a patch do. */
export const lfsIds = (text: string): string[] => [...text.matchAll(POINTER_LINE)].map(([, id = '']) => id);

/** The folder in which a repository keeps its LFS content. */
export async function lfsStore(git: Git): Promise<string> {
  const [gitDir, configured] = await Promise.all([git.commonDir(), git.maybe('config', 'lfs.storage')]);
  return resolve(gitDir, configured || 'lfs');
}

export const lfsFile = (store: string, id: string): string =>
  join(store, 'objects', id.slice(0, 2), id.slice(2, 4), id);

/** The ids of the content that the commits up to `to` bring, without those that the revision `from` has. */
export async function lfsIdsBetween(git: Git, from: string, to: string): Promise<string[]> {
  const options = ['--format=', '--patch', '--unified=0', '--text', '--no-ext-diff', '--no-textconv', '--no-renames'];
  const patch = await git.text(
    'log',
    ...options,
    '--diff-merges=first-parent',
    '-G^oid sha256:',
    to,
    '--not',
    from,
    '--',
  );
  return [...new Set(lfsIds(patch))];
}

/** Copies what `from` has and `to` lacks. Each file appears whole or not at all. */
export async function copyLfsContent(ids: string[], from: string, to: string): Promise<void> {
  for (const id of ids) {
    const [source, target, partial] = [lfsFile(from, id), lfsFile(to, id), join(to, 'tmp', randomUUID())];
    if (!existsSync(source) || existsSync(target)) continue;
    for (const path of [target, partial]) await mkdir(dirname(path), { recursive: true });
    await copyFile(source, partial);
    await rename(partial, target);
  }
}

/** Does what the pre-push hook of Git LFS would, since Fleet runs no hooks. Call it before pushing `to`. */
export async function pushLfsContent(git: Git, remote: string, to: string, timeout: number): Promise<void> {
  const store = await lfsStore(git);
  if (!existsSync(join(store, 'objects'))) return;
  const ids = (await lfsIdsBetween(git, `--remotes=${remote}`, to)).filter((id) => existsSync(lfsFile(store, id)));
  if (ids.length > 0) await git.run(['lfs', 'push', '--object-id', '--', remote, ...ids], { timeout });
}
