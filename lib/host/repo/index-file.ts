import { isUtf8 } from 'node:buffer';
import { existsSync, readFileSync } from 'node:fs';
import { FleetError } from '../../core/errors.ts';

export interface IndexEntry {
  path: string;
  id: string;
  isSubmodule: boolean;
  /** What git saw when it wrote the file. Zero in an index that was only read from a tree. */
  ctimeMs: number;
  inode: number;
}

const HEADER = 12;
const AT = { ctime: 0, inode: 20, mode: 24, id: 40, flags: 60, path: 62 };
const GITLINK = 0o160000;

/** Reads an index that Fleet's own git wrote, which is in version 2. `ls-files` would cost every task a process. */
export function readIndex(file: string): IndexEntry[] {
  if (!existsSync(file)) return [];
  const bytes = readFileSync(file);
  if (bytes.readUInt32BE(4) !== 2) throw new Error(`${file} is not a git index of version 2`);
  let start = HEADER;
  return Array.from({ length: bytes.readUInt32BE(8) }, () => {
    const end = bytes.indexOf(0, start + AT.path);
    const path = bytes.toString('utf8', start + AT.path, end);
    if (path.includes('\ufffd') && !isUtf8(bytes.subarray(start + AT.path, end)))
      throw new FleetError(`The name of ${path} is not UTF-8, which jj cannot work with.`, 'Rename it with git mv.');
    const entry = {
      path,
      id: bytes.toString('hex', start + AT.id, start + AT.flags),
      isSubmodule: bytes.readUInt32BE(start + AT.mode) === GITLINK,
      ctimeMs: bytes.readUInt32BE(start + AT.ctime) * 1000 + bytes.readUInt32BE(start + AT.ctime + 4) / 1e6,
      inode: bytes.readUInt32BE(start + AT.inode),
    };
    start += (end - start + 8) & ~7;
    return entry;
  });
}

export const isAttributes = ({ path }: IndexEntry): boolean =>
  path === '.gitattributes' || path.endsWith('/.gitattributes');

/** jj leaves submodules out and ignores attributes, both without a word. */
export const needsGit = (entries: IndexEntry[]): boolean =>
  entries.some((entry) => entry.isSubmodule || isAttributes(entry));
