import { existsSync, lstatSync, type Stats } from 'node:fs';
import { FleetError } from '../../errors.ts';
import type { Git } from '../../vcs/git.ts';
import type { TreeChange } from '../../vcs/objects.ts';

export interface IndexEntry {
  path: string;
  mode: string;
  id: string;
  /** What git saw when it wrote or staged the file. A ctime of zero says that this is not known. */
  ctimeMs: number;
  inode: number;
  size: number;
}

/** By path. */
export type IndexEntries = Map<string, IndexEntry>;

export const SUBMODULE_MODE = '160000';

/** One entry of `git ls-files --stage --debug -z`. No other option prints the inode and the exact ctime. */
const ENTRY = /(\d+) (\w+) \d\t([^\0]*)\0 +ctime: (\d+):(\d+)\n.*\n.*ino: (\d+)\n.*\n +size: (\d+).*\n/y;

/** A missing file has no entries. */
export async function listIndex(git: Git, file: string): Promise<IndexEntries> {
  if (!existsSync(file)) return new Map();
  const indexed = git.with({ GIT_INDEX_FILE: file });
  const text = await indexed.text('ls-files', '--stage', '--debug', '-z');
  if (text.includes('\ufffd')) await requireUtf8Names(indexed);
  const entries: IndexEntries = new Map();
  for (ENTRY.lastIndex = 0; ENTRY.lastIndex < text.length;) {
    const [, mode = '', id = '', path, seconds, nanoseconds, inode, size] = ENTRY.exec(text) ?? [];
    if (path === undefined) throw new Error('git ls-files --debug printed a format that Fleet does not know');
    const ctimeMs = Number(seconds) * 1000 + Number(nanoseconds) / 1e6;
    entries.set(path, { path, mode, id, ctimeMs, inode: Number(inode), size: Number(size) });
  }
  return entries;
}

/**
 * Brings entries up to date just after a checkout, since listing a large index again takes longer than the checkout.
 * Besides `changes`, git has written the files whose ctime is zero. It also reads a file that is of the same second as an
 * index, and writes it again if attributes convert it to other content.
 * @param indexMs When the index was written that the checkout before this one started from. No older file is in doubt.
 * @returns Undefined if the index must be listed after all: a name may not be UTF-8, or a file is missing.
 */
export function updateEntries(
  entries: IndexEntries,
  changes: readonly TreeChange[],
  top: string,
  indexMs: number,
): IndexEntries | undefined {
  for (const { path, after } of changes) {
    if (path.includes('\ufffd')) return undefined;
    if (after) entries.set(path, { path, mode: after.mode, id: after.id, ctimeMs: 0, inode: 0, size: 0 });
    else entries.delete(path);
  }
  for (const entry of entries.values()) {
    if (entry.ctimeMs !== 0 && entry.ctimeMs < indexMs - 1000) continue;
    const stats = lstatSync(`${top}/${entry.path}`, { throwIfNoEntry: false });
    if (!stats) return undefined;
    Object.assign(entry, { ctimeMs: stats.ctimeMs, inode: stats.ino % 2 ** 32, size: stats.size });
  }
  return entries;
}

/**
 * Whether a file is still the one that git saw. A program can restore a size and an mtime, but not a ctime or an inode.
 * git's own check compares ctimes only to the second.
 */
export const isUntouched = (
  { ctimeMs, inode }: Pick<IndexEntry, 'ctimeMs' | 'inode'>,
  stats: Pick<Stats, 'ctimeMs' | 'ino'> | undefined,
): boolean => !!stats && Math.abs(stats.ctimeMs - ctimeMs) < 0.001 && stats.ino % 2 ** 32 === inode;

/** Decoding turns each invalid byte into U+FFFD. git's quoted names show whether a name really has that character. */
async function requireUtf8Names(git: Git): Promise<void> {
  const quoted = (await git.text('ls-files')).split('\n');
  const invalid = (await git.list('ls-files', '-z')).find(
    (path, index) => path.split('\ufffd').length !== quoted[index]?.split('\\357\\277\\275').length,
  );
  if (invalid)
    throw new FleetError(`The name of ${invalid} is not UTF-8, which jj cannot work with.`, 'Rename it with git mv.');
}
