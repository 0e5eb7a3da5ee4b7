import { isUtf8 } from 'node:buffer';
import { existsSync, readFileSync } from 'node:fs';
import { FleetError } from '../../errors.ts';

export interface IndexEntry {
  path: string;
  id: string;
  isSubmodule: boolean;
  /** What git saw when it wrote the file. Zero in an index that was only read from a tree. */
  ctimeMs: number;
  inode: number;
  size: number;
}

const HEADER = 12;
const AT = { ctime: 0, inode: 20, mode: 24, size: 36, id: 40, flags: 60, path: 62 };
const GITLINK = 0o160000;
/** In version 3, marks an entry that has two more bytes of flags. */
const EXTENDED = 0x4000;

/** Reads an index that Fleet's own git wrote. `ls-files` would cost every task a process. */
export function readIndex(file: string): IndexEntry[] {
  return existsSync(file) ? parseIndex(readFileSync(file)) : [];
}

export function parseIndex(bytes: Buffer): IndexEntry[] {
  const [version, count] = [bytes.readUInt32BE(4), bytes.readUInt32BE(8)];
  if (![2, 3].includes(version) || count * AT.path > bytes.length)
    throw new Error('This is no git index of version 2 or 3');
  let start = HEADER;
  return Array.from({ length: count }, () => {
    const name = start + AT.path + (bytes.readUInt16BE(start + AT.flags) & EXTENDED ? 2 : 0);
    const end = bytes.indexOf(0, name);
    if (end < 0) throw new Error('This git index is cut short');
    const path = bytes.toString('utf8', name, end);
    if (path.includes('\ufffd') && !isUtf8(bytes.subarray(name, end)))
      throw new FleetError(`The name of ${path} is not UTF-8, which jj cannot work with.`, 'Rename it with git mv.');
    const entry = {
      path,
      id: bytes.toString('hex', start + AT.id, start + AT.flags),
      isSubmodule: bytes.readUInt32BE(start + AT.mode) === GITLINK,
      ctimeMs: bytes.readUInt32BE(start + AT.ctime) * 1000 + bytes.readUInt32BE(start + AT.ctime + 4) / 1e6,
      inode: bytes.readUInt32BE(start + AT.inode),
      size: bytes.readUInt32BE(start + AT.size),
    };
    start += (end - start + 8) & ~7;
    return entry;
  });
}
