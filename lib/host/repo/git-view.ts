import { copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeTree } from '../remove-tree.ts';
import { FLEET_AUTHOR } from './git.ts';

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
  await removeTree(view);
  mkdirSync(join(view, 'objects', 'info'), { recursive: true });
  mkdirSync(join(view, 'refs'));
  writeFileSync(join(view, 'objects', 'info', 'alternates'), `${join(gitDir, 'objects')}\n`);
  writeFileSync(join(view, 'HEAD'), `${commit}\n`);
  writeFileSync(join(view, 'config'), CONFIG);
  mkdirSync(join(view, 'info'));
  writeFileSync(join(view, 'info', 'exclude'), '/.jj\n');
  copyFileSync(index, join(view, 'index'));
  if (existsSync(join(gitDir, 'shallow'))) copyFileSync(join(gitDir, 'shallow'), join(view, 'shallow'));
}
