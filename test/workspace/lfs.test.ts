import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { lfsFile, lfsIds, pushLfsContent } from '../../lib/vcs/lfs.ts';
import { useFleet } from '../support/project.ts';
import { openWorker } from './worker.ts';

const fleet = useFleet();

function lfsProject() {
  const project = fleet.project({ gates: { test: 'cat *.bin; false' } });
  project.git('lfs', 'install', '--local');
  project.commit({ '.gitattributes': '*.bin filter=lfs -text\n', 'logo.bin': 'first\n' });
  return project;
}

test("the content of every commit reaches the user's repository and their remote, and that of no other", async () => {
  const project = lfsProject();
  const { base, resources, edit, read, test } = await openWorker(project);
  const second = await edit('echo second >logo.bin');
  const third = await edit('echo third >logo.bin', { on: second.commit });
  const unused = await edit('echo unused >logo.bin');
  expect([second.leftOut, await test(third.commit)]).toEqual([[], expect.stringContaining('third')]);

  await resources.repository.sendLfsContent(base, third.commit);
  await resources.checkout.git.fetch(resources.repository.gitDir, third.commit);
  project.git('init', '-q', '--bare', '../remote.git');
  project.git('remote', 'add', 'origin', `file://${join(project.folder, 'remote.git')}`);
  await pushLfsContent(resources.checkout.git, 'origin', third.commit, 60_000);

  const ids = await Promise.all(
    [second, third, unused].map(async ({ commit }) => lfsIds(await read(commit, 'logo.bin'))[0]),
  );
  for (const store of ['repo/.git/lfs', 'remote.git/lfs']) {
    const files = ids.map((id) => lfsFile(join(project.folder, store), id));
    expect(files.map((file) => existsSync(file) && readFileSync(file, 'utf8'))).toEqual(['second\n', 'third\n', false]);
  }
});

test('a pointer to content that nobody has is refused, and so is any content on a runner', async () => {
  const { base, resources, edit, changed } = await openWorker(lfsProject());
  const { commit, leftOut } = await edit(
    'git show HEAD:logo.bin >copy.bin; sed "s/:[0-9a-f]\\{8\\}/:00000000/" copy.bin >made-up.bin',
  );
  expect([await changed(commit), leftOut]).toEqual([
    ['copy.bin'],
    [{ path: 'made-up.bin', why: expect.stringContaining('pointer') }],
  ]);

  await resources.repository.importUserState(await resources.repository.exportUserState(base));
  expect((await edit('echo new >logo.bin')).leftOut).toEqual([
    { path: 'logo.bin', why: expect.stringContaining('runner') },
  ]);
});
