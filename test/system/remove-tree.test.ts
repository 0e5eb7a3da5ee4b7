import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { builtFile } from '../../lib/system/package.ts';
import { run } from '../../lib/system/run.ts';
import { holdsOnly, removeTree, unlockParents } from '../../lib/system/remove-tree.ts';
import { folder, read } from '../sandbox/world.ts';

async function removeWithoutPowers(tree) {
  const code = `await (await import(${JSON.stringify(builtFile('lib/system/remove-tree.js'))})).removeTree(process.argv[1])`;
  const powerless = process.getuid?.() === 0 ? ['setpriv', '--bounding-set=-all', '--inh-caps=-all'] : [];
  await run('env', [...powerless, process.execPath, '--input-type=module', '-e', code, tree]);
}

test('deletes symlinks and not what they lead to', async () => {
  const outside = folder({ kept: 'yes' });
  const root = folder({ 'tree/link': { link: outside }, link: { link: outside }, dangling: { link: 'nowhere' } });
  for (const name of ['tree', 'link/', 'dangling', 'missing']) await removeTree(`${root}/${name}`);
  expect((await run('ls', ['-A', root])).stdout).toBe('');
  expect(read(outside, 'kept')).toBe('yes');
});

test('deletes names that are not text, and trees deeper than a path can spell', async () => {
  const tree = folder();
  const script = `open F, '>', "\\xff\\n"; for (1..50) { mkdir 'd' x 200; chdir 'd' x 200 or die }`;
  await run('perl', ['-e', script], { cwd: tree });
  await removeTree(tree);
  expect(existsSync(tree)).toBe(false);
});

test('deletes folders without permissions, also without the powers of root', async () => {
  const outside = folder({ 'locked/file': '' });
  const tree = folder({ 'work/work/file': '', 'mod/pkg/file': '', 'mod/link': { link: join(outside, 'locked') } });
  await run('sh', ['-c', `chmod 0 work/work work; chmod 555 mod/pkg mod "$0"`, join(outside, 'locked')], { cwd: tree });
  await removeWithoutPowers(tree);
  expect(existsSync(tree)).toBe(false);
  expect(statSync(join(outside, 'locked')).mode & 0o777).toBe(0o555);
});

test('a link in a locked folder goes once that is unlocked, and what it leads to keeps its permissions', async () => {
  const outside = folder({ 'locked/file': '' });
  const tree = folder({ 'deep/link': { link: outside } });
  await run('chmod', ['555', join(outside, 'locked'), join(tree, 'deep')]);
  await expect(removeWithoutPowers(join(tree, 'deep/link'))).rejects.toThrow();
  unlockParents(tree, 'deep/link/locked/file');
  await removeWithoutPowers(join(tree, 'deep/link'));
  expect(existsSync(join(tree, 'deep/link'))).toBe(false);
  expect(statSync(join(outside, 'locked')).mode & 0o777).toBe(0o555);
});

test.each([
  ['nothing changed', ':', true],
  ['a file was written over, and another is gone', 'echo new >file; rm sub/inner', true],
  ['there is one more file', 'touch sub/more', false],
  ['there is a name that is not text', 'touch "$(printf "\\377")"', false],
  ['a file is a symlink', 'ln -sf ../outside file', false],
  ['a file is a hard link', 'ln -f ../outside file', false],
  ['a file is a pipe', 'rm file; mkfifo file', false],
  ['a file is a folder', 'rm file; mkdir file', false],
  ['a file is read-only', 'chmod 444 file', false],
  ['a folder is a symlink', 'mv sub ../moved; ln -s ../moved sub', false],
  ['the top is a symlink', 'cd ..; mv top moved; ln -s moved top', false],
])('whether a folder can be used again when %s', async (_, script, expected) => {
  const top = join(folder({ outside: '', 'top/file': '', 'top/sub/inner': '' }), 'top');
  await run('sh', ['-ec', script], { cwd: top });
  expect(holdsOnly(top, ['file', 'sub/', 'sub/inner'])).toBe(expected);
});
