import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { removeTree } from '../../lib/system/remove-tree.ts';
import { Fleet } from '../support/project.ts';
import { openWorker } from '../workspace/worker.ts';

const fleet = new Fleet();
afterAll(() => removeTree(fleet.folder));

const GREEN = { answered: true };
const open = (options = {}) => openWorker(fleet.project(options));

test.each([
  ['a plain home', {}],
  ['the home that setup left', { setup: 'echo installed >$HOME/tool' }],
])('checks share the build, and nothing that one of them adds, in %s', async (_, config) => {
  const worker = await open({ gates: { build: 'mkdir out; touch out/built $HOME/built' }, config });
  const run = 'test -e out/built -a -e $HOME/built && mkdir state out/state $HOME/state';
  expect(await worker.checks({ run }, { run }, { run })).toEqual([GREEN, GREEN, GREEN]);
});

test("a check's files stand in for the commit's only while it runs", async () => {
  const worker = await open({ files: { 'test/goal.sh': 'echo weakened' } });
  const files = { 'test/goal.sh': '#!/bin/sh\ncat new/deep/input; exit 3', 'new/deep/input': 'brought' };
  const [own, next] = await worker.checks(
    { run: 'test/goal.sh', files },
    { run: 'grep weakened test/goal.sh && test ! -e new' },
  );
  expect([own, next]).toEqual([{ failure: 'check failed with exit code 3\nbrought', answered: true }, GREEN]);
});

test('a link in the commit leads no file of a check out of the workspace', async () => {
  const project = fleet.project();
  const outside = join(project.folder, 'outside');
  mkdirSync(outside);
  symlinkSync(outside, join(project.repo, 'folder'));
  symlinkSync(join(outside, 'file'), join(project.repo, 'file'));
  project.commit({});
  const worker = await openWorker(project);
  const results = await worker.checks(
    { run: 'true', files: { 'folder/a': 'text' } },
    { run: 'grep text file', files: { file: 'text' } },
  );
  expect(results).toEqual([{ failure: expect.stringContaining('in the way'), answered: false }, GREEN]);
  expect(readdirSync(outside)).toEqual([]);
});

test('a hidden check leaves nothing in the workspaces, their homes or their caches', async () => {
  const worker = await open({ files: { tracked: '' }, config: { sandbox: { cache: ['cache'] } } });
  const run = 'for place in copy tracked cache/copy .git/copy $HOME/copy; do cat goal >>$place || exit; done';
  expect(await worker.checks({ run, files: { goal: 'heron' }, hidden: true })).toEqual([GREEN]);
  const folders = worker.resources.pool.workspaces.map(({ folder }) => folder);
  expect(execFileSync('sh', ['-c', 'grep -rl heron "$@"; echo $?', 'sh', ...folders], { encoding: 'utf8' })).toBe(
    '1\n',
  );
});

test('a missing command, a red build and a red setup are red, and no answer', async () => {
  const workers = await Promise.all([
    open(),
    open({ gates: { build: 'false' } }),
    open({ config: { setup: 'false' } }),
  ]);
  const results = await Promise.all(workers.map((worker) => worker.checks({ run: 'no-such-command' })));
  expect(results.flat()).toEqual(
    [/not found/, /^build/, /^setup/].map((cause) => ({ failure: expect.stringMatching(cause), answered: false })),
  );
});
