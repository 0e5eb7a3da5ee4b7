import { isUtf8 } from 'node:buffer';
import { chmodSync, lstatSync, renameSync, type Stats } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { codeOf } from '../../errors.ts';
import { removeTree } from '../../system/remove-tree.ts';

/** In a large tree, keeping each whole `Stats` would cost more in garbage collection than reading them does. */
export interface Found extends Pick<Stats, 'ino' | 'size' | 'mtimeMs' | 'ctimeMs'> {
  isFolder: boolean;
}

/** What is in a tree of files, by relative path. No symlink was followed. */
export interface Survey {
  /** Folders come before what is in them. */
  found: Map<string, Found>;
  /** Each `.git` and `.jj`, the tree's own too. They were not entered. */
  repositories: string[];
  /** Names that are not UTF-8. jj stops at one, so they have been removed. */
  misnamed: string[];
}

/** The system refuses a path of 4,096 bytes, and on some 1,024. What lies deeper is left to git and jj. */
const TOO_DEEP = 'ENAMETOOLONG';

/** Looks at all that a sandboxed program left, and makes it readable. Only sound while nothing runs there. */
export async function survey(top: string): Promise<Survey> {
  const result: Survey = { found: new Map(), repositories: [], misnamed: [] };

  async function enter(prefix: string): Promise<void> {
    for (const name of await namesIn(prefix)) {
      const path = prefix + name;
      if (name === '.git' || name === '.jj') result.repositories.push(path);
      else if (look(path)?.isFolder) await enter(`${path}/`);
    }
  }

  async function namesIn(prefix: string): Promise<string[]> {
    const folder = `${top}/${prefix}`;
    const names = await readdir(folder);
    if (!names.some((name) => name.includes('\ufffd'))) return names;
    for (const bytes of await readdir(folder, 'buffer')) {
      if (isUtf8(bytes)) continue;
      result.misnamed.push(prefix + bytes.toString());
      const aside = `${top}.misnamed`;
      await removeTree(aside);
      renameSync(Buffer.concat([Buffer.from(folder), bytes]), aside);
      await removeTree(aside);
    }
    return readdir(folder);
  }

  function look(path: string): Found | undefined {
    const stats = statOf(`${top}/${path}`);
    if (!stats) return undefined;
    const { mode, ino, size, mtimeMs, ctimeMs } = stats;
    const found = { isFolder: stats.isDirectory(), ino, size, mtimeMs, ctimeMs };
    const needed = found.isFolder ? 0o700 : stats.isFile() ? 0o400 : 0;
    if ((mode & needed) !== needed) chmodSync(`${top}/${path}`, mode | needed);
    result.found.set(path, found);
    return found;
  }

  await enter('');
  return result;
}

function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch (error) {
    if (codeOf(error) === TOO_DEEP) return undefined;
    throw error;
  }
}
