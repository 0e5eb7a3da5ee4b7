// What can go wrong while a pull request is followed.
import { eventually } from '../../support/project.ts';
import { useForgeProjects } from './followed.ts';

const onForge = useForgeProjects();

async function followed(kind, options) {
  const made = await onForge(kind, { tasks: [{ id: 'a' }], ...options });
  await made.project.run();
  await made.project.do('pr', made.project.name, '--follow', '--interval', '1');
  return made;
}

test('a rate limit is waited out, an expired login is told once, and a closed request is left alone', async () => {
  const { forge, project, told, toldOf, polled } = await followed('github');
  const asked = [];
  // The forge reads this for each request. It refuses the first.
  Object.defineProperty(forge, 'rateLimit', {
    get: () => (asked.push(Date.now()) === 1 ? { seconds: 5, secondary: true } : undefined),
  });
  await eventually('a request after the limit', () => asked.length > 1);
  expect(asked[1]).toBeGreaterThanOrEqual(asked[0] + 5000);
  expect(await told()).toEqual([]);

  forge.loginExpired = true;
  forge.comment('Add a file.');
  await toldOf('gh auth login');
  await polled();
  expect((await project.epic()).reason).toContain('does not accept the login');
  forge.loginExpired = false;
  await eventually('the reply', () => forge.replies.length > 0);
  expect(await told()).toHaveLength(1);

  forge.close();
  await toldOf('was closed');
  const epic = await project.wait();
  expect([epic.state, epic.following, forge.pulls.length]).toEqual(['awaiting_merge', undefined, 1]);
});

test('a merge that lacks the last push does not end the epic', async () => {
  const { forge, project, pushed, toldOf } = await followed('github');
  const finalHead = forge.tip(project.branch);
  forge.comment('Add a file.');
  await pushed('fix-1.txt');
  Object.assign(forge.pull, { state: 'merged', finalHead });
  await toldOf('was merged without the newest work');
  expect((await project.wait()).state).toBe('awaiting_merge');
});

test.each([
  ['drops the work', {}, 'awaiting_merge'],
  ['keeps the work, as a rebase does,', { 'a.txt': 'a\n' }, 'merged'],
])('a force-push that %s and is merged leaves the epic as it should', async (_, kept, state) => {
  const { forge, project, colleaguePushes, toldOf } = await followed('github');
  colleaguePushes(project.branch, { 'theirs.txt': 'Rewritten.\n', ...kept }, 'main');
  forge.squashMerge();
  if (state === 'merged') await eventually('the merge', async () => (await project.epic()).state === state);
  else await toldOf('was merged without the newest work');
  expect((await project.wait()).state).toBe(state);
});

test('nothing is pushed over a force-push', async () => {
  const { forge, project, colleaguePushes, pushed, told, toldOf, polled } = await followed('gitlab');
  const before = forge.tip(project.branch);
  // The commands below come from a shell that has no glab.
  project.fleet.env.PATH = process.env.PATH;
  const theirs = colleaguePushes(project.branch, { 'theirs.txt': 'Rewritten.\n' }, 'main');
  await toldOf('was rewritten');
  await project.do('task', 'add', project.name, 'b', '--spec', 'Make b.', '--mode', 'auto');
  await eventually('b to land', () => project.landed().includes('b'));
  await polled();
  expect([forge.tip(project.branch), (await told()).length]).toEqual([theirs, 1]);
  expect(project.files()).not.toContain('theirs.txt');

  forge.git('update-ref', `refs/heads/${project.branch}`, before);
  await pushed('b.txt');
});

test('a flag holds the push and the reply until it is accepted', async () => {
  const { forge, project, toldOf, polled } = await followed('github', {
    files: { 'a.test.js': "test('a', () => expect(1).toBe(1));\n" },
    scripts: { 'fix-1': 'rm a.test.js' },
  });
  const before = forge.tip(project.branch);
  forge.comment('That test is of no use.');
  await toldOf(`fleet pr ${project.name} --accept-flags`);
  await polled();
  expect([forge.tip(project.branch), forge.replies]).toEqual([before, []]);

  await project.do('pr', project.name, '--accept-flags');
  const { body } = await eventually('the reply', () => forge.replies[0]);
  expect(body).toContain(project.git('rev-parse', project.branch));
  expect(forge.tip(project.branch)).toBe(project.git('rev-parse', project.branch));
});

describe('P11: a flag that two tasks cause only together', () => {
  // The manual task keeps the epic from its epic gate.
  const options = {
    gates: { test: 'sh tests/rate.test.sh' },
    files: { rate: '5\n', 'tests/rate.test.sh': 'grep -x 5 rate\n' },
    tasks: [
      { id: 'loosen', does: 'sed -i "s/-x 5/./" tests/rate.test.sh' },
      { id: 'raise', needs: ['loosen'], mode: 'manual', does: 'echo 7 >rate' },
      { id: 'later', mode: 'manual' },
    ],
  };
  const flags = [{ kind: 'expectation_changed', task: null, paths: ['tests/rate.test.sh'] }];

  test('holds the push of a followed head, and is raised once', async () => {
    const { forge, project, toldOf } = await onForge('github', options);
    await project.run();
    await project.do('pr', project.name, '--draft', '--follow', '--interval', '1');
    const before = forge.tip(project.branch);
    await project.do('task', 'ready', project.name, 'raise');
    await toldOf('--accept-flags');
    expect(forge.tip(project.branch)).toBe(before);

    await project.do('task', 'drop', project.name, 'later');
    expect(await project.wait()).toMatchObject({ state: 'awaiting_merge', flags });
    await project.do('pr', project.name, '--accept-flags');
    expect(forge.git('show', `${project.branch}:rate`)).toBe('7');
  });

  test('stops fleet pr --draft', async () => {
    const { forge, project } = await onForge('github', options);
    await project.run();
    await project.do('task', 'ready', project.name, 'raise');
    await project.wait();
    expect(await project.refusal('pr', project.name, '--draft')).toContain('1 flag that you have not accepted');
    expect([forge.tip(project.branch), (await project.epic()).flags]).toMatchObject(['', flags]);
  });

  test('is looked for while the barrier is blocked', async () => {
    const { forge, project } = await onForge('github', options);
    await project.run();
    await project.do('task', 'ready', project.name, 'raise');
    await project.wait();
    project.git('switch', '--quiet', project.branch);
    await project.do('task', 'ready', project.name, 'later');
    expect(await project.wait()).toMatchObject({ state: 'paused', reason: expect.stringContaining('checked out') });
    await project.do('pr', project.name, '--draft', '--accept-flags');
    expect([forge.git('show', `${project.branch}:rate`), (await project.epic()).flags]).toMatchObject(['7', flags]);
  });
});

test('a comment past fix_rounds gets one reply that says so, and no text of an agent closes an issue', async () => {
  const { forge, project, toldOf, polled } = await followed('gitlab', {
    config: { limits: { fix_rounds: 1 } },
    scripts: { 'fix-1': 'touch fixed.txt; echo "Fixes #12."' },
  });
  const first = forge.comment('Add a file.', { path: 'a.txt', line: 1 });
  await eventually('the first reply', () => forge.replies[0]);
  expect(forge.git('log', '-1', '--format=%b', project.branch)).toContain('Fixes \u200b#12.');
  forge.comment('And another.', { replyTo: first });
  await toldOf('limits.fix_rounds');
  await polled();
  expect(forge.replies.slice(1)).toMatchObject([
    { thread: first.thread, body: expect.stringContaining('no fix round left for this thread') },
  ]);
  expect(project.landed()).toEqual(['a', 'fix-1']);
});

test('a job gets fix_rounds fix-ups, also when the workflow continues as new', async () => {
  const { fleet, forge, project, pushed, told, toldOf, polled } = await followed('github', {
    config: { limits: { fix_rounds: 1, history_events: 50 } },
  });
  const runs = async () =>
    (await fleet.temporal('workflow', 'list', '--query', "ExecutionStatus='ContinuedAsNew'")).length;
  const before = await runs();
  forge.failJob('lint', 'Red.');
  await pushed('fix-1.txt');
  forge.failJob('lint', 'Still red.');
  await toldOf('limits.fix_rounds');
  // The list lags behind the runs.
  await eventually('a new run', async () => (await runs()) > before);
  const later = await runs();
  await eventually('another run', async () => (await runs()) > later);
  await polled();
  expect([project.landed(), (await told()).length]).toEqual([['a', 'fix-1'], 1]);
});

test("fleet pr takes in a colleague's push, also if the epic has moved on", async () => {
  const { forge, project, colleaguePushes, pushedFiles } = await onForge('github', { tasks: [{ id: 'a' }] });
  await project.run();
  await project.do('pr', project.name);
  const theirs = colleaguePushes(project.branch, { 'theirs.txt': 'From a colleague.\n' });
  await project.do('task', 'add', project.name, 'b', '--spec', 'Make b.', '--mode', 'auto');
  await project.wait();
  await project.do('pr', project.name);
  expect(pushedFiles()).toEqual(['README.md', 'a.txt', 'b.txt', 'fleet.yaml', 'theirs.txt']);
  expect(forge.git('rev-list', project.branch)).toContain(theirs);
  expect((await project.epic()).following).toBeUndefined();
});
