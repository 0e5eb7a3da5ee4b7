import { chmodSync, lstatSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { run } from './run.ts';

const SMALL = 50;

/**
 * Deletes whatever a sandboxed program left at `path`: folders without permissions, names that are not text, and trees
 * deeper than a path can spell. Symlinks are deleted, never followed. A missing path is no error.
 */
export async function removeTree(path: string): Promise<void> {
  // Resolving drops a trailing slash, which would lead through a symlink.
  const tree = resolve(path);
  if (removeSmall(tree)) return;
  if ((await run('rm', ['-rf', tree], { allow: [1] })).code === 0) return;
  if (process.platform === 'darwin') {
    // There the owner can also lock a file with a flag or an access list. `find` follows no symlink.
    for (const unlock of [
      ['/usr/bin/chflags', '-h', 'nouchg,nouappnd'],
      ['/bin/chmod', '-h', '-N'],
    ])
      await run('/usr/bin/find', [tree, '-exec', ...unlock, '{}', '+'], { allow: [1] });
  }
  // `chmod -R` skips the symlinks that it meets, but follows one that it is given.
  if (lstatSync(tree, { throwIfNoEntry: false })?.isDirectory())
    await run('chmod', ['-R', 'u+rwX', tree], { allow: [1] });
  await run('rm', ['-rf', tree]);
}

/** Gives `use` a new folder whose path starts with `prefix`, and removes it afterwards. */
export async function inTempFolder<T>(prefix: string, use: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(prefix);
  return use(folder).finally(() => removeTree(folder));
}

/**
 * Whether a folder can be used again in place of being removed and made anew: it holds nothing but `allowed`, as real
 * folders, which end with a slash, and as files that can be written over without changing anything elsewhere.
 */
export function holdsOnly(top: string, allowed: string[]): boolean {
  const isPlain = (path: string): boolean => {
    const found = lstatSync(resolve(top, path), { throwIfNoEntry: false });
    if (!found || (found.mode & 0o600) !== 0o600) return false;
    if (found.isFile()) return found.nlink === 1 && allowed.includes(path);
    if (!found.isDirectory() || !(found.mode & 0o100) || (path && !allowed.includes(`${path}/`))) return false;
    return readdirSync(join(top, path)).every((name) => isPlain(join(path, name)));
  };
  return isPlain('');
}

/** Gives the owner back the use of `top` and of the real folders on the way to `relative`, so that it can be removed. */
export function unlockParents(top: string, relative = ''): void {
  const parts = relative.split('/').filter(Boolean).slice(0, -1);
  if (parts.includes('..')) return;
  for (let depth = 0; depth <= parts.length; depth++) {
    const folder = resolve(top, ...parts.slice(0, depth));
    const found = lstatSync(folder, { throwIfNoEntry: false });
    if (!found?.isDirectory()) return;
    if ((found.mode & 0o700) !== 0o700) chmodSync(folder, found.mode | 0o700);
  }
}

/** Every task leaves a few folders with next to nothing in them, and starting `rm` for each would cost far more. */
function removeSmall(tree: string): boolean {
  const paths = [tree];
  try {
    for (const path of paths) {
      if (paths.length > SMALL) return false;
      if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory())
        paths.push(...readdirSync(path).map((name) => join(path, name)));
    }
    rmSync(tree, { recursive: true, force: true });
    return lstatSync(tree, { throwIfNoEntry: false }) === undefined;
  } catch {
    // It holds something that only `rm` can remove.
    return false;
  }
}
