import { isUtf8 } from 'node:buffer';
import { chmodSync, lstatSync, readdirSync, renameSync, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { codeOf } from '../../errors.ts';
import { removeTree } from '../../system/remove-tree.ts';

/** In a large tree, keeping each whole `Stats` would cost more in garbage collection than reading them does. */
export interface FileStats extends Pick<Stats, 'ino' | 'size' | 'ctimeMs'> {
  isFolder: boolean;
}

/** What is in a tree of files, by relative path. No symlink was followed. */
export interface TreeScan {
  /** Folders come before what is in them. */
  found: Map<string, FileStats>;
  /** How many of those are not folders. */
  fileCount: number;
  /** Each `.git` and `.jj`, the tree's own too. They were not entered. */
  repositories: string[];
  /** Names that are not UTF-8. jj stops at one, so they have been removed. */
  misnamed: string[];
  /** Folders that hold a path which is too long for the system: 4,096 bytes, and on some 1,024. */
  tooDeep: string[];
}

/** Waiting for each call would take longer than the call. Other work, such as heartbeats, runs in the pauses. */
const BETWEEN_PAUSES = 1000;

/** Lists all that a sandboxed program left, and makes it readable. It is safe only while nothing runs there. */
export async function scanTree(top: string): Promise<TreeScan> {
  const result: TreeScan = { found: new Map(), fileCount: 0, repositories: [], misnamed: [], tooDeep: [] };
  let visited = 0;

  async function enter(prefix: string): Promise<void> {
    for (const name of await namesIn(prefix)) {
      const path = prefix + name;
      if (++visited % BETWEEN_PAUSES === 0) await setImmediate();
      if (name === '.git' || name === '.jj') result.repositories.push(path);
      else if (record(path)?.isFolder) await enter(`${path}/`);
    }
  }

  async function namesIn(prefix: string): Promise<string[]> {
    const folder = `${top}/${prefix}`;
    const names = readdirSync(folder);
    if (!names.some((name) => name.includes('\ufffd'))) return names;
    for (const bytes of readdirSync(folder, 'buffer')) {
      if (isUtf8(bytes)) continue;
      result.misnamed.push(prefix + bytes.toString());
      const aside = `${top}.misnamed`;
      await removeTree(aside);
      renameSync(Buffer.concat([Buffer.from(folder), bytes]), aside);
      await removeTree(aside);
    }
    return readdirSync(folder);
  }

  function record(path: string): FileStats | undefined {
    const stats = statOf(`${top}/${path}`);
    if (!stats) return void result.tooDeep.push(dirname(path));
    const { mode, ino, size, ctimeMs } = stats;
    const found = { isFolder: stats.isDirectory(), ino, size, ctimeMs };
    const needed = found.isFolder ? 0o700 : stats.isFile() ? 0o400 : 0;
    if ((mode & needed) !== needed) chmodSync(`${top}/${path}`, mode | needed);
    result.found.set(path, found);
    if (!found.isFolder) result.fileCount++;
    return found;
  }

  await enter('');
  return result;
}

/** What must be removed for a tree to hold only the files `kept`, their folders and its own `.git`. */
export function leftovers({ found, repositories, tooDeep }: TreeScan, kept: string[]): string[] {
  const wanted = new Set(kept).add('.');
  for (const path of wanted) wanted.add(dirname(path));
  const uppermost = [...found.keys()].filter((path) => !wanted.has(path) && wanted.has(dirname(path)));
  return [
    ...repositories.filter((path) => path !== '.git'),
    ...uppermost,
    ...tooDeep.filter((path) => wanted.has(path)),
  ];
}

function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch (error) {
    if (codeOf(error) === 'ENAMETOOLONG') return undefined;
    throw error;
  }
}
