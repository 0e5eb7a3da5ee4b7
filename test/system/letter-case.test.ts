// A symlink gives a folder the second spelling that it would have on a disk that ignores case.
import { join } from 'node:path';
import { requireDistinctNames, requireOwnFolder } from '../../lib/system/letter-case.ts';
import { folder } from '../sandbox/world.ts';

const ignoringCase = () => join(folder({ 'tree/file': '', treE: { link: 'tree' } }), 'tree');

test.each([
  ['README.md', 'readme.md'],
  ['Docs/a', 'docs/b'],
  ['src/caf\u00e9', 'src/cafe\u0301'],
])('%s and %s are refused only where the disk confuses them', (...paths) => {
  expect(() => requireDistinctNames(ignoringCase(), paths)).toThrow('cannot tell apart');
  expect(() => requireDistinctNames(join(folder({ 'tree/file': '' }), 'tree'), paths)).not.toThrow();
});

test.each(['SDL', '2.0'])('a submodule named %s does not make a disk seem to ignore case', (name) => {
  const tree = join(folder({ [`vendor/${name}/file`]: '' }), 'vendor', name);
  expect(() => requireDistinctNames(tree, ['a.h', 'A.h'])).not.toThrow();
});

test('files that share a folder are distinct', () => {
  expect(() => requireDistinctNames(ignoringCase(), ['Docs/a', 'Docs/b', 'a'])).not.toThrow();
});

test("a task does not get another's folder", () => {
  const jobs = folder({ 'tasks/api/1/edit.json': '', 'tasks/API': { link: 'api' } });
  expect(() => requireOwnFolder(jobs, 'tasks/API/1')).toThrow('tasks/api/1');
  for (const name of ['tasks/api/1', 'tasks/new/1', '']) expect(() => requireOwnFolder(jobs, name)).not.toThrow();
});
