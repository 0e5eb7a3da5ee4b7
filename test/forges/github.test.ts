import { RateLimited } from '../../lib/forges/forge.ts';
import { NEW, useForge } from './opened.ts';

const now = useForge('github');

test("other apps' checks and commit statuses are jobs, and a namesake in another workflow hides none", async () => {
  const { server, failures } = now;
  server.open(NEW);
  server.failJob('build', 'Linux.', { workflow: 'linux' });
  server.passJob('build', { workflow: 'windows' });
  server.failJob('coverage', 'It fell.', { kind: 'check' });
  server.failJob('ci/mended', 'Once.', { kind: 'status' });
  server.passJob('ci/mended', { kind: 'status' });
  server.failJob('ci/red', 'Two tests failed.', { kind: 'status' });
  expect(await failures()).toEqual([
    ['build', 'Linux.'],
    ['coverage', 'It fell.'],
    ['ci/red', 'Two tests failed.'],
  ]);
});

test("GraphQL's own rate limit comes with status 200", async () => {
  now.server.open(NEW);
  now.server.comment('line', { path: 'a.js', line: 1 });
  now.server.rateLimit = { seconds: 60, graphqlOnly: true };
  await expect(now.forge.comments(1)).rejects.toThrow(RateLimited);
});
