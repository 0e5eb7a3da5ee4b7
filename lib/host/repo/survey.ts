import { isUtf8 } from 'node:buffer';
import { chmodSync, lstatSync, renameSync, type Stats } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { codeOf } from '../../core/errors.ts';
import { removeTree } from '../remove-tree.ts';

/** What is in a tree of files, by relative path. No symlink was followed. */
export interface Survey {
  /** Folders come before what is in them. */
  found: Map<string, Stats>;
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
    const folder = `${top}/${prefix}`;
    for (const bytes of await readdir(folder, 'buffer')) {
      const name = bytes.toString();
      const path = prefix + name;
      if (name === '.git' || name === '.jj') result.repositories.push(path);
      else if (isUtf8(bytes)) await look(path);
      else {
        result.misnamed.push(path);
        const aside = `${top}.misnamed`;
        await removeTree(aside);
        renameSync(Buffer.concat([Buffer.from(folder), bytes]), aside);
        await removeTree(aside);
      }
    }
  }

  async function look(path: string): Promise<void> {
    const stats = statOf(`${top}/${path}`);
    if (!stats) return;
    const needed = stats.isDirectory() ? 0o700 : stats.isFile() ? 0o400 : 0;
    if ((stats.mode & needed) !== needed) chmodSync(`${top}/${path}`, stats.mode | needed);
    result.found.set(path, stats);
    if (stats.isDirectory()) await enter(`${path}/`);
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
