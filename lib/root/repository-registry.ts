// Where a root's repositories are now. Each keeps a name among git's files, and the name moves with the folder.
// Nothing here starts a process, because `fleet status` must be quick.
import { existsSync, mkdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { FleetError } from '../errors.ts';

const NAME_FILE = 'fleet-repository';

const readLine = (file: string): string | undefined =>
  existsSync(file) ? readFileSync(file, 'utf8').replace(/\r?\n$/, '') : undefined;

/** The folder of git's or jj's own files that all of a repository's worktrees share. */
function sharedFolder(checkout: string): { path: string; isLinked: boolean } | undefined {
  const dotGit = join(checkout, '.git');
  const pointer = statSync(dotGit, { throwIfNoEntry: false })?.isFile() ? readFileSync(dotGit, 'utf8') : undefined;
  const bare = existsSync(join(checkout, 'HEAD')) ? checkout : undefined;
  const inPlace = [dotGit, join(checkout, '.jj')].find(existsSync) ?? bare;
  const own = pointer === undefined ? inPlace : resolve(checkout, pointer.replace(/^gitdir: /, '').trim());
  if (own === undefined || !existsSync(own)) return undefined;
  const isLinked = pointer !== undefined && basename(dirname(own)) === 'worktrees';
  return { path: realpathSync(isLinked ? resolve(own, '../..') : own), isLinked };
}

function requireSharedFolder(checkout: string): { path: string; isLinked: boolean } {
  const shared = sharedFolder(checkout);
  if (shared) return shared;
  throw new FleetError(
    `The repository that the worktree ${checkout} belongs to has moved or is gone.`,
    'In the main checkout, run: git worktree repair',
  );
}

/** Linked worktrees share their branches, so they count as the folder that holds the shared files. */
export function mainCheckout(checkout: string): string {
  const { path, isLinked } = requireSharedFolder(checkout);
  return isLinked ? dirname(path) : checkout;
}

/** The name that a repository keeps. A copy of the folder has it too: see `isTaken`. */
export function nameKeptIn(checkout: string): string | undefined {
  const shared = sharedFolder(checkout);
  const name = shared && readLine(join(shared.path, NAME_FILE));
  // It becomes part of a path.
  return name !== undefined && /^[^/\0]*-[0-9a-f]{8}(-\d+)?$/.test(name) ? name : undefined;
}

const isSameRepository = (a: string, b: string): boolean => a === b || sharedFolder(a)?.path === sharedFolder(b)?.path;

/** A folder with one file for each repository, which says where that was last seen. */
export class RepositoryRegistry {
  constructor(private readonly folder: string) {}

  has(name: string): boolean {
    return existsSync(join(this.folder, name));
  }

  /** Whether another repository than this one still has the name. */
  isTaken(name: string, checkout: string): boolean {
    const location = this.lastSeenAt(name);
    return location !== undefined && !isSameRepository(location, checkout);
  }

  record(name: string, checkout: string): void {
    const { path, isLinked } = requireSharedFolder(checkout);
    // A worktree can be removed at any time. A bare repository has no main checkout, and stands for itself.
    const location = !isLinked ? checkout : basename(path) === '.git' ? dirname(path) : path;
    mkdirSync(this.folder, { recursive: true });
    const files = { [join(this.folder, name)]: location, [join(path, NAME_FILE)]: name };
    for (const [file, line] of Object.entries(files))
      if (readLine(file) !== line) writeFileAtomic.sync(file, `${line}\n`);
  }

  /** The checkout that work started in while that is still the repository's, and otherwise its main one. */
  locate(name: string, startedIn: string): string {
    const location = this.lastSeenAt(name);
    return location === undefined || isSameRepository(location, startedIn) ? startedIn : location;
  }

  private lastSeenAt(name: string): string | undefined {
    const location = readLine(join(this.folder, name));
    return location !== undefined && nameKeptIn(location) === name ? location : undefined;
  }
}
