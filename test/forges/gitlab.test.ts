import { NEW, useForge } from './opened.ts';

const now = useForge('gitlab');

test('the jobs of branch, merged-result and child pipelines count for their own commit only', async () => {
  const { server, failures, push } = now;
  server.open(NEW);
  server.failJob('lint', 'On the branch.', { pipeline: 'branch' });
  server.failJob('stale', 'In an earlier pipeline of the request.', { pipeline: 'request' });
  server.failJob('test', 'When merged.', { pipeline: 'merged' });
  server.failJob('docs', 'In the child.', { pipeline: 'merged', inChild: true });
  expect(await failures()).toEqual([
    ['lint', 'On the branch.'],
    ['test', 'When merged.'],
    ['docs', 'In the child.'],
  ]);
  expect(await failures(push(NEW.branch, NEW.branch))).toEqual([]);
});

test('a pipeline that failed without a job stands for one', async () => {
  now.server.open(NEW);
  now.server.failJob('', 'jobs:test config contains unknown keys', { invalid: true });
  expect(await now.failures()).toEqual([['pipeline', expect.stringContaining('unknown keys')]]);
});

test('an internal note is left out', async () => {
  now.server.open(NEW);
  now.server.comment('Between us.', { internal: true });
  now.server.comment('For all.');
  expect(await now.forge.comments(1)).toMatchObject([{ body: 'For all.' }]);
});
