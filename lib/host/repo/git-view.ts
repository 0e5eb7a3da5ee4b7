import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { holdsOnly, removeTree } from '../remove-tree.ts';
import { FLEET_AUTHOR } from './git.ts';

const FOLDERS = ['info/', 'objects/', 'objects/info/', 'refs/'];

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
 * Writes a throwaway `.git` into a workspace, so that `git status`, `diff` and `log` work in the sandbox. It borrows
 * the private repository's objects. Agents can write it, so git on the host never reads it.
 */
export async function writeGitView(workspace: string, gitDir: string, commit: string, index: string): Promise<void> {
  const view = join(workspace, '.git');
  const shallow = join(gitDir, 'shallow');
  const files = {
    HEAD: `${commit}\n`,
    config: CONFIG,
    index: readFileSync(index),
    'info/exclude': '/.jj\n',
    'objects/info/alternates': `${join(gitDir, 'objects')}\n`,
    ...(existsSync(shallow) && { shallow: readFileSync(shallow) }),
  };
  if (!holdsOnly(view, [...FOLDERS, ...Object.keys(files)])) await removeTree(view);
  for (const folder of FOLDERS) mkdirSync(join(view, folder), { recursive: true });
  for (const [name, content] of Object.entries(files)) writeFileSync(join(view, name), content);
}
