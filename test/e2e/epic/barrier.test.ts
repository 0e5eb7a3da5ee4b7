import { eventually, useFleet } from '../../support/project.ts';

const fleet = useFleet();
const lockstep = { schedule: 'lockstep', size: 5, concurrency: 5 };

test('P3: a conflict and a semantic conflict are demoted, the rest lands, and without repairs they start over', async () => {
  const project = fleet.project({
    config: { waves: lockstep, limits: { repairs: 0 } },
    files: { list: 'start\n', name: 'old\n' },
    gates: { test: 'test ! -e user || cmp name user' },
    tasks: [
      { id: 'left', does: 'echo left >>list' },
      { id: 'rename', does: 'echo new >name' },
      { id: 'right', does: 'echo right >>list' },
      { id: 'user', does: 'cp name user' },
      { id: 'bystander' },
    ],
  });
  const { task } = await project.run();

  expect(project.landed()).toEqual(['left', 'rename', 'bystander', 'right', 'user']);
  expect([project.read('list'), project.read('user')]).toEqual(['start\nleft\nright', 'new']);
  expect(
    (await project.events('reconcile_demotion')).map(({ task, trigger, paths }) => [task, trigger, paths]),
  ).toEqual([
    ['user', 'bisect', ['user']],
    ['right', 'conflict', ['list']],
  ]);
  expect([task.user.wave, task.user.demotions, task.user.failures, task.bystander.wave]).toEqual([2, 1, 0, 1]);
  expect(project.prompt('right', 2)).toMatch(/conflicts.*\+right/s);
});

test('a wave gate that is red only once is flaky, lands, and is named in the merge', async () => {
  const project = fleet.project({
    config: { waves: lockstep },
    gates: { test: 'if test -e a.txt -a -e b.txt; then echo "not ok 3 - opens a port"; ! mkdir $NOTES/once; fi' },
    tasks: [{ id: 'a' }, { id: 'b' }],
  });
  await project.run();
  expect([project.landed(), await project.events('gate_flaky')]).toMatchObject([
    ['a', 'b'],
    [{ tests: ['opens a port'] }],
  ]);
  expect(await project.do('events', project.name)).toMatch(/is flaky.*opens a port/);
  // The base, two attempts, and the wave twice. The merge finds its tree already passed.
  expect((await project.json('merge', project.name)).caveats[0]).toMatch(/The test gate was flaky.*opens a port/);
  expect(project.gatesRun()).toHaveLength(5);
});

test('a tree that has passed is not gated again', async () => {
  const project = fleet.project({ tasks: [{ id: 'a' }, { id: 'b', needs: ['a'] }] });
  await project.run();
  // The base, and each attempt.
  expect([project.landed(), project.gatesRun().length]).toEqual([['a', 'b'], 3]);
});

test('a wave that is given time to fill does not wait for an agent that works on', async () => {
  const hold = 'if test -e a.txt; then touch $NOTES/b.signal; until test -e $NOTES/a.signal; do sleep 0.05; done; fi';
  const project = fleet.project({
    gates: { test: hold, test_quick: 'true' },
    tasks: [{ id: 'a' }, { id: 'b', does: 'await b; touch b.txt' }, { id: 'slow', does: 'await slow; touch slow.txt' }],
  });
  await project.start();
  await eventually('b to pass', async () => (await project.events('attempt_passed')).length === 2);
  project.signal('a');
  await eventually('b to land', () => project.landed().includes('b'));
  project.signal('slow');
  await project.wait();
  expect(project.landed()).toEqual(['a', 'b', 'slow']);
});

test('nobody is blamed when the suites of two waves spoil each other', async () => {
  // The first wave's suite waits for the second's, and is red for as long as that runs. That is until it has run twice.
  const suite = `
    running() { test -e $NOTES/second -a ! -e $NOTES/over; }
    if test -e b.txt; then
      touch $NOTES/second; until test -e $NOTES/twice; do sleep 0.05; done; touch $NOTES/over
    elif test -e a.txt; then
      touch $NOTES/go.signal; until test -e $NOTES/second; do sleep 0.05; done
      if running; then mkdir $NOTES/once 2>/dev/null || touch $NOTES/twice; exit 1; fi
    else sleep 0.6; fi`;
  const project = fleet.project({
    gates: { test: suite, test_quick: 'true' },
    tasks: [{ id: 'a' }, { id: 'b', does: 'await go; touch b.txt' }],
  });
  const { task } = await project.run();
  expect([project.landed(), task.a.demotions, task.b.demotions]).toEqual([['a', 'b'], 0, 0]);
  expect((await project.events('gate_ran')).filter(({ red }) => red)).toHaveLength(2);
});

test('a wave whose suite ran while the config was reloaded is judged by the new gates', async () => {
  const hold = 'if test -e a.txt; then touch $NOTES/gating; until test -e $NOTES/go.signal; do sleep 0.05; done; fi';
  const project = fleet.project({ gates: { test: hold }, tasks: [{ id: 'a', tests: false }] });
  await project.start();
  await project.noted('gating');
  project.reconfigure({ gates: { test: 'test ! -e a.txt' } });
  await project.do('resume', project.name, '--reload');
  await project.do('pause', project.name);
  project.signal('go');
  await eventually('the wave to end', async () => (await project.events('wave_ended')).length > 0);
  expect([project.landed(), (await project.epic()).task.a.demotions]).toEqual([[], 1]);
});

test('an epic continues as new around a running attempt, and notices one that closes in silence', async () => {
  const chain = ['a', 'b', 'c', 'd'].map((id, index, ids) => ({ id, needs: ids.slice(0, index) }));
  const project = fleet.project({
    config: { limits: { history_events: 50 } },
    tasks: [
      { id: 'slow', does: 'await end; touch slow' },
      { id: 'lost', does: '[ $CALL = 1 ] && await never; touch lost' },
      ...chain,
    ],
  });
  await project.start();
  await eventually('the chain to land', () => project.landed().length === chain.length);
  const list = (query) => fleet.temporal('workflow', 'list', '--query', `FleetEpic = '${project.name}' AND ${query}`);
  await project.called('lost');
  const { execution, startTime } = await eventually(
    'the attempt to be listed',
    async () => (await list(`FleetTask = 'lost'`))[0],
  );
  const continuedSince = `ExecutionStatus = 'ContinuedAsNew' AND CloseTime > '${startTime}'`;
  await eventually('the epic to continue as new', async () => (await list(continuedSince)).length > 0);

  await fleet.temporal('workflow', 'terminate', '--workflow-id', execution.workflowId);
  project.signal('end');
  const { state, task } = await project.wait();
  expect([state, project.calls('slow'), project.calls('lost'), task.lost.failures]).toEqual([
    'awaiting_merge',
    1,
    2,
    0,
  ]);
});
