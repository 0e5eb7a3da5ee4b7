import { copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeTree } from '../remove-tree.ts';
import { FLEET_AUTHOR } from './git.ts';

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
  writeFileSync(join(view, 'config'), `[user]\n\tname = ${FLEET_AUTHOR.name}\n\temail = ${FLEET_AUTHOR.email}\n`);
  mkdirSync(join(view, 'info'));
  writeFileSync(join(view, 'info', 'exclude'), '/.jj\n');
  copyFileSync(index, join(view, 'index'));
  if (existsSync(join(gitDir, 'shallow'))) copyFileSync(join(gitDir, 'shallow'), join(view, 'shallow'));
}
