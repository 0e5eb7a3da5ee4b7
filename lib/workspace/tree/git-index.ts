import type { Stats } from 'node:fs';
import { FleetError } from '../../errors.ts';
import type { Git } from '../../vcs/git.ts';

export interface IndexEntry {
  path: string;
  mode: string;
  id: string;
  /** What git saw when it wrote or staged the file. These are zero in an index that was only read from a tree. */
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
