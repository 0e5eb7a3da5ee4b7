// Which files, besides manifests and lockfiles, the result of `setup` depends on.
import { readdirSync } from 'node:fs';
import { dirname, extname, join } from 'node:path';
import type { TreeChange } from '../../vcs/objects.ts';
import { isDependencyFile, isDependencyFolder } from './manifest-files.ts';
import type { Reads } from './read-tracking.ts';

export type SetupInputs = 'none' | 'all' | Reads;

/** In a home folder: settings, and caches that their tools check before they use them. */
const HOME_CACHES = /^(\.cache|\.config|\.npm|\.m2|\.gradle|go\/pkg|\.cargo\/(registry|git|\w+\.toml))$/;

/**
 * @param reads Undefined where they could not be tracked.
 * @param made What `setup` left in the workspace, and its home folder.
 */
export function setupInputs(reads: Reads | undefined, made: { outputs: string[]; home: string }): SetupInputs {
  if (made.outputs.length === 0 && !holdsMoreThanCaches(made.home)) return 'none';
  if (!reads) return made.outputs.length > 0 && made.outputs.every(isDependencyFolder) ? 'none' : 'all';
  const files = [...new Set(reads.files)].filter((path) => !isDependencyFile(path));
  return files.length === 0 && reads.folders.every((path) => path === '.') ? 'none' : { ...reads, files };
}

/** Whether `setup` could come out differently after these changes. */
export function affectsSetup(inputs: SetupInputs, changes: readonly TreeChange[]): boolean {
  if (typeof inputs === 'string') return inputs === 'all' && changes.length > 0;
  const [files, listed, unlisted] = [new Set(inputs.files), new Set(inputs.folders), new Set(inputs.unlisted)];
  const extensions = new Set(inputs.files.map((path) => extname(path)));

  function changesListing(path: string): boolean {
    let folder = dirname(path);
    while (folder !== '.' && !listed.has(folder) && !unlisted.has(folder)) folder = dirname(folder);
    // Many tools list the top folder only to look for their own settings.
    return listed.has(folder) && (folder !== '.' || extensions.has(extname(path)));
  }

  return changes.some(({ path, before, after }) => {
    if (files.has(path)) return true;
    if (before?.kind === 'submodule') return [...files, ...listed].some((read) => `${read}/`.startsWith(`${path}/`));
    return (!before || !after) && changesListing(path);
  });
}

function holdsMoreThanCaches(home: string, folder = ''): boolean {
  return readdirSync(join(home, folder), { withFileTypes: true }).some((entry) => {
    const path = join(folder, entry.name);
    if (HOME_CACHES.test(path)) return false;
    return entry.isDirectory() ? holdsMoreThanCaches(home, path) : !entry.name.startsWith('.');
  });
}
