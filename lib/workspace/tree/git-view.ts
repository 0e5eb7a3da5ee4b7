import { existsSync, lstatSync, mkdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../errors.ts';
import { holdsOnly, removeTree } from '../../system/remove-tree.ts';
import { pathInside } from '../../system/safe-path.ts';
import { FLEET_AUTHOR, type Git } from '../../vcs/git.ts';
import type { ViewSource } from '../../vcs/user-state.ts';
import { type IndexEntries, listIndex } from './git-index.ts';

const FOLDERS = ['info/', 'objects/', 'objects/info/', 'refs/'];
const FILE_BYTES = 256 << 20;

const CONFIG = `[user]
	name = ${FLEET_AUTHOR.name}
	email = ${FLEET_AUTHOR.email}
[filter "lfs"]
	clean = git-lfs clean -- %f
# Submodules are checked out already, so \`git submodule update --init\` has nothing to do.
[submodule]
	active = :(exclude)*
`;

/**
 * Writes a throwaway `.git` into a workspace, so that `git status`, `diff`, `log` and `describe` work in the sandbox.
 * Agents can write it, so git outside the sandbox never opens it.
 */
export async function writeGitView(
  workspace: string,
  source: ViewSource,
  commit: string,
  index: string,
): Promise<void> {
  const view = join(workspace, '.git');
  const shallow = join(source.gitDir, 'shallow');
  const files = {
    HEAD: `${commit}\n`,
    config: CONFIG,
    index: readFileSync(index),
    'packed-refs': source.packedRefs,
    'info/exclude': `${source.excludes}/.jj\n`,
    'objects/info/alternates': `${join(source.gitDir, 'objects')}\n`,
    ...(existsSync(shallow) && { shallow: readFileSync(shallow) }),
  };
  if (!holdsOnly(view, [...FOLDERS, ...Object.keys(files)])) await removeTree(view);
  for (const folder of FOLDERS) mkdirSync(join(view, folder), { recursive: true });
  for (const [name, content] of Object.entries(files)) overwrite(join(view, name), Buffer.from(content));
}

/** Emptying a file first makes ext4 and XFS send it to the disk at once, and a new file costs far more than a write. */
function overwrite(file: string, content: Buffer): void {
  const size = lstatSync(file, { throwIfNoEntry: false })?.size;
  if (size === content.length && readFileSync(file).equals(content)) return;
  writeFileSync(file, content, { flag: size === undefined ? 'w' : 'r+' });
  if (size !== undefined && size > content.length) truncateSync(file, content.length);
}

/**
 * What has been staged in a view. Undefined if its index is gone or damaged.
 * @param git Fleet's own. It is given a copy of the index, and nothing else of the view.
 */
export async function readViewIndex(git: Git, workspace: string): Promise<IndexEntries | undefined> {
  const [bytes, copy] = [readViewFile(workspace, 'index'), `${workspace}.view-index`];
  if (!bytes) return undefined;
  writeFileSync(copy, bytes);
  return listIndex(git, copy).catch((error: unknown) => {
    // The error of a call that could not start, or timed out, has a code. That says nothing about the index.
    if (codeOf(error) === undefined) return undefined;
    throw error;
  });
}

/** Whether a view's index is still a copy of this one, which is far quicker to see than what it holds. */
export const isViewIndex = (workspace: string, index: string): boolean =>
  existsSync(index) && readViewFile(workspace, 'index')?.equals(readFileSync(index)) === true;

/** The commit that has been checked out in a view. */
export function readViewHead(workspace: string): string | undefined {
  const read = (name: string): string | undefined => readViewFile(workspace, name)?.toString().trim();
  const head = read('HEAD');
  const ref = head?.match(/^ref: (refs\/[^\0\s]{1,250})$/)?.[1];
  const packed = (): string | undefined =>
    read('packed-refs')
      ?.split('\n')
      .find((line) => line.slice(41) === ref)
      ?.slice(0, 40);
  return (ref ? (read(ref) ?? packed()) : head)?.match(/^[0-9a-f]{40}$/)?.[0];
}

function readViewFile(workspace: string, name: string): Buffer | undefined {
  try {
    const file = pathInside(workspace, `.git/${name}`);
    const stats = file === undefined ? undefined : lstatSync(file);
    return file && stats?.isFile() && stats.size <= FILE_BYTES ? readFileSync(file) : undefined;
  } catch {
    // It was removed, or its permissions were.
    return undefined;
  }
}
