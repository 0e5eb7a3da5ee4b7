import { join } from 'node:path';
import { useFleet, writeFiles } from '../support/project.ts';
import { openWorker } from './worker.ts';

const project = useFleet().project({
  gates: { test: 'cat lib/version; git -C lib describe --tags; git status -s; false' },
});
const upstream = (...args) =>
  project.git('-C', '../lib', '-c', 'user.name=T', '-c', 'user.email=t@example.invalid', ...args);
const [, v2] = ['v1', 'v2'].map((version) => {
  writeFiles(join(project.folder, 'lib'), { version: `${version} is here\n`, [version]: '' });
  upstream('init', '-q', '--initial-branch=main');
  upstream('add', '--all');
  upstream('commit', '-m', version);
  upstream('tag', version);
  return upstream('rev-parse', 'HEAD');
});
project.git('-c', 'protocol.file.allow=always', 'submodule', 'add', join(project.folder, 'lib'), 'lib');
project.git('-C', 'lib', 'checkout', 'v1');
project.commit({});
const { resources, edit, changed, test: gate } = await openWorker(project);
const pointer = (commit) => resources.repository.git.line('rev-parse', `${commit}:lib`);

test.each([
  'git -C lib checkout v2',
  'git -C lib switch main; git add lib',
  'git update-index --cacheinfo 160000,V2,lib',
])('a submodule is moved by: %s', async (script) => {
  const first = await edit(script.replace('V2', v2));
  const second = await edit('echo >more', { edits: first.commit });
  for (const { commit, leftOut } of [first, second]) expect([await pointer(commit), leftOut]).toEqual([v2, []]);
  expect(await gate(second.commit)).toMatch(/\nv2 is here\nv2\s*$/);
});

test('a gate sees a move that .gitmodules tells git to ignore', async () => {
  const before = await edit('git config --file .gitmodules submodule.lib.ignore all');
  const moved = await edit('git -C lib checkout v2', { edits: before.commit });
  for (const [{ commit }, version] of [
    [before, 'v1'],
    [moved, 'v2'],
    [before, 'v1'],
    [moved, 'v2'],
  ])
    expect(await gate(commit)).toContain(`${version} is here`);
});

test('a move survives a rebase', async () => {
  const [moved, other] = [await edit('git -C lib checkout v2'), await edit('echo >other')];
  expect(await pointer((await resources.repository.rebase([moved.commit], other.commit))[0].commit)).toBe(v2);
});

test('git rm removes a submodule', async () => {
  const { commit, leftOut } = await edit('git rm lib');
  expect([await changed(commit), leftOut]).toEqual([['.gitmodules', 'lib'], []]);
});

test.each([
  ['git -C lib checkout v2; echo edit >lib/version', 'lib/version', 'inside a submodule'],
  ['echo edit >lib/version; git -C lib commit -am Edit', 'lib', 'lacks the commit'],
])('what exists only in the workspace is refused: %s', async (script, path, why) => {
  expect((await edit(script)).leftOut).toEqual([{ path, why: expect.stringContaining(why) }]);
});
