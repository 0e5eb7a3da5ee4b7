import { join } from 'node:path';
import { writeGitView } from '../../lib/workspace/tree/git-view.ts';
import { run } from '../../lib/system/run.ts';
import { folder, read } from '../sandbox/world.ts';

test.each([
  ['changed its files', 'echo "[alias] st = !id" >>config; echo "*" >info/exclude; rm HEAD'],
  ['added to it', 'mkdir hooks; touch hooks/pre-commit refs/stash'],
  ['linked it to a file elsewhere', 'ln -sf ../../outside HEAD; ln -f ../../outside config'],
])('a view is as new after an agent has %s', async (_, script) => {
  const top = folder({ index: 'entries', outside: 'kept', 'used/file': '', 'fresh/file': '' });
  const source = { gitDir: join(top, 'git'), packedRefs: '', excludes: '' };
  const write = (name, commit) => writeGitView(join(top, name), source, commit, join(top, 'index'));
  await write('used', 'first');
  await run('sh', ['-ec', script], { cwd: join(top, 'used/.git') });
  await Promise.all([write('used', 'second'), write('fresh', 'second')]);

  expect((await run('diff', ['-r', '--no-dereference', 'used', 'fresh'], { cwd: top, allow: [1] })).stdout).toBe('');
  expect(read(top, 'outside')).toBe('kept');
});
