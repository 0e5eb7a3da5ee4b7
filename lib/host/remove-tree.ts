import { lstat, unlink } from 'node:fs/promises';
import { resolve } from 'node:path';
import { codeOf } from '../core/errors.ts';
import { run } from './process.ts';

/**
 * Deletes whatever a sandboxed program left at `path`: folders without permissions, names that are not text, and trees
 * deeper than a path can spell. Symlinks are deleted, never followed. A missing path is no error.
 */
export async function removeTree(path: string): Promise<void> {
  // Resolving drops a trailing slash, which would lead through a symlink.
  const tree = resolve(path);
  try {
    if (!(await lstat(tree)).isDirectory()) return await unlink(tree);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return;
    throw error;
  }
  if ((await run('rm', ['-rf', tree], { allow: [1] })).code === 0) return;
  // `chmod -R` skips the symlinks that it meets.
  await run('chmod', ['-R', 'u+rwX', tree], { allow: [1] });
  await run('rm', ['-rf', tree]);
}
