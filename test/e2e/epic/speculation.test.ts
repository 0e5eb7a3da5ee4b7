// Work that runs ahead of the barrier.
import { join } from 'node:path';
import { eventually, useFleet, writeFiles } from '../../support/project.ts';

const fleet = useFleet();
const hold = (name) => `touch $NOTES/${name}; until test -e $NOTES/${name}.signal; do sleep 0.05; done`;

/** `use` needs `api`. The suite runs only at the barrier, where it waits on `api`, and is red while that is bad. */
const chain = (api, use, more = {}) =>
  fleet.project({
    gates: { test: `if test -e api; then ${hold('barrier')}; ! grep -q bad api; fi`, test_quick: 'true', ...more },
    tasks: [
      { id: 'api', does: api },
      { id: 'use', needs: ['api'], does: use },
    ],
  });
const BAD_AT_FIRST = 'if [ $CALL = 1 ]; then echo bad; else echo good; fi >api';
const waitsForApi = (project) =>
  eventually('the wait', async () => (await project.epic()).task.use.reason === 'It waits for api to land.');
const happened = (project, type, task) =>
  eventually(`${type} of ${task}`, async () => (await project.events(type)).some((event) => event.task === task));

test('a task starts on what it needs while the barrier judges that, and is done only after it', async () => {
  const project = chain('echo good >api; echo It exports good.', 'cp api use');
  await project.start();
  await happened(project, 'attempt_passed', 'use');
  const { task } = await project.epic();
  expect([task.api.state, task.use.state, project.landed()]).toEqual(['in_progress', 'in_progress', []]);
  expect(project.prompt('use')).toContain('It exports good.');

  project.signal('barrier');
  await project.wait();
  expect([project.landed(), project.read('use'), project.calls('use')]).toEqual([['api', 'use'], 'good', 1]);
  expect((await project.events('task_dispatched')).map(({ on }) => on)).toEqual([undefined, ['api']]);
});

test('P12: work on a change that is turned away is carried over with no turn, and never lands before it', async () => {
  const project = chain(BAD_AT_FIRST, 'echo mine >use');
  await project.start();
  await happened(project, 'attempt_passed', 'use');
  project.signal('barrier');
  const { task } = await project.wait();
  expect([project.landed(), project.read('api'), project.read('use')]).toEqual([['api', 'use'], 'good', 'mine']);
  expect([project.calls('use'), task.use.attempts, task.use.demotions, task.api.demotions]).toEqual([1, 1, 0, 1]);
});

test('where it conflicts with what lands instead, its session gets the markers', async () => {
  const project = chain(BAD_AT_FIRST, 'cp api $NOTES/seen$CALL; echo used >api');
  await project.start();
  await happened(project, 'attempt_passed', 'use');
  project.signal('barrier');
  const { task } = await project.wait();
  expect([project.landed(), project.calls('use'), task.use.failures]).toEqual([['api', 'use'], 2, 0]);
  expect(project.prompt('use', 2)).toMatch(/conflict/);
});

test('nobody repairs, or is charged for, a fault of the change beneath', async () => {
  const quick = 'if test -e use && grep -q bad api; then exit 1; fi';
  const project = chain(BAD_AT_FIRST, 'echo mine >use', { test_quick: quick });
  await project.start();
  await waitsForApi(project);
  project.signal('barrier');
  const { task } = await project.wait();
  expect([project.landed(), project.calls('use'), task.use.failures]).toEqual([['api', 'use'], 1, 0]);
  expect(await project.events('attempt_repair')).toEqual([]);
});

test.each(['FLEET-NO-CHANGE', 'BLOCKED'])(
  'P4: a %s that rests on a change that is turned away is void',
  async (word) => {
    const project = chain(BAD_AT_FIRST, `if grep -q bad api; then echo "${word}: because of api"; else touch use; fi`);
    await project.start();
    await waitsForApi(project);
    project.signal('barrier');
    const { task } = await project.wait();
    expect([project.landed(), task.use.attempts]).toEqual([['api', 'use'], 1]);
    expect(project.prompt('use', 2)).toContain('The work beneath yours has changed');
  },
);

test('a task that must go alone waits until what it needs has landed', async () => {
  const project = fleet.project({
    gates: { test: `! grep -qs bad alone && if test -e api; then ${hold('barrier')}; fi`, test_quick: 'true' },
    tasks: [
      { id: 'alone', does: 'if test -e api; then echo good; else echo bad $CALL; fi >alone' },
      { id: 'api', mode: 'manual', does: 'touch api' },
    ],
  });
  expect((await project.run()).task.alone.demotions).toBeGreaterThan(1);
  await project.do('task', 'edit', project.name, 'alone', '--needs', 'api', '--spec', 'Use api.', '--mode', 'auto');
  await project.do('task', 'ready', project.name, 'api');
  await project.noted('barrier');
  expect((await project.epic()).task.alone.state).toBe('ready');
  project.signal('barrier');
  await project.wait();
  expect(project.landed()).toEqual(['api', 'alone']);
});

test('P7: a supervisor that is killed meanwhile repeats no turn', async () => {
  const project = chain(BAD_AT_FIRST, 'echo mine >use');
  await project.start();
  await happened(project, 'attempt_passed', 'use');
  await fleet.crash();
  project.signal('barrier');
  await project.wait();
  expect([project.landed(), project.calls('api'), project.calls('use')]).toEqual([['api', 'use'], 2, 1]);
});

test("a person's commit on a task that started early brings only their own work", async () => {
  const project = chain(
    '[ $CALL = 1 ] || await never; echo bad >api',
    'echo begun >use; touch $NOTES/begun; await never',
  );
  await project.start();
  await project.noted('begun');
  const path = join(project.folder, 'mine');
  const { branch } = await project.json('task', 'checkout', project.name, 'use', path);
  project.signal('barrier');
  await project.called('api', 2);
  writeFiles(path, { use: 'finished\n' });
  project.git('-C', path, 'commit', '--quiet', '--all', '--message', 'Finish it');
  const own = project.git('rev-parse', branch);
  project.git('-C', path, 'rebase', '--quiet', '--force-rebase', '--signoff', 'main');
  expect(await project.refusal('task', 'done', project.name, 'use', '--from', branch)).toContain('a change of api');
  await project.do('task', 'done', project.name, 'use', '--from', own);
  expect([project.landed(), project.files().includes('api')]).toEqual([['use'], false]);
  await project.do('cancel', project.name);
});

test('slow gates hold no slot, and a repair round waits for one', async () => {
  const suite = `if grep -qs slip a; then ${hold('gate')}; exit 1; elif test ! -e a; then sleep 0.6; fi`;
  const project = fleet.project({
    config: { waves: { concurrency: 2 } },
    gates: { test: suite },
    tasks: [
      { id: 'a', does: 'if [ $CALL = 1 ]; then echo slip; else cat $NOTES/ended; fi >a' },
      { id: 'b', does: 'await b; touch b' },
      { id: 'c', does: 'await c; echo c ended >$NOTES/ended; touch c' },
    ],
  });
  await project.start();
  await Promise.all([project.noted('gate'), project.called('c')]);
  project.signal('gate');
  await eventually('the request for a slot', async () => /free slot/.test((await project.epic()).task.a.reason));
  expect(project.calls('a')).toBe(1);
  project.signal('c');
  await project.called('a', 2);
  project.signal('b');
  await project.wait();
  expect(project.read('a')).toBe('c ended');
});

test.each([
  ['is kept for an urgent task that waits for them', { priority: 1 }, 'b'],
  ['goes to other work, where the task that waits for them is not urgent', {}, 'd'],
])('the slot of an attempt at its gates %s', async (_, more, next) => {
  const project = fleet.project({
    config: { waves: { concurrency: 2 } },
    gates: { test: `if test -e a.txt; then ${hold('gate')}; else sleep 0.6; fi` },
    tasks: [{ id: 'a' }, { id: 'b', needs: ['a'], ...more }, ...[...'cdef'].map((id) => ({ id, does: 'await never' }))],
  });
  await project.start();
  await project.noted('gate');
  if (next === 'd') await project.called('d');
  project.signal('gate');
  await happened(project, 'task_dispatched', next);
  expect((await project.events('task_dispatched')).slice(0, 3).map(({ task }) => task)).toEqual(['a', 'c', next]);
  await project.do('cancel', project.name);
});

test('a red wave is probed in parallel, and the first culprit in order is blamed', async () => {
  // Each probe waits for the other, so one after the other they would never end.
  const suite = `
    if test ! -e a.txt; then sleep 0.6
    elif test ! -e c.txt -a ! -e $NOTES/met; then
      mktemp $NOTES/probeXXXX; until [ $(ls $NOTES | grep -c probe) -ge 2 ]; do sleep 0.05; done; touch $NOTES/met
    fi
    ! grep -qs bad b`;
  const project = fleet.project({
    config: { waves: { schedule: 'lockstep' } },
    gates: { test: suite, test_quick: 'true' },
    tasks: [{ id: 'a' }, { id: 'b', does: 'if [ $CALL = 1 ]; then echo bad; else echo good; fi >b' }, { id: 'c' }],
  });
  const { task } = await project.run();
  expect([project.landed(), task.b.demotions, task.c.demotions]).toEqual([['a', 'c', 'b'], 1, 0]);
});

test('P12: a change that was red only on top of one that then leaves the wave lands, with no further turn', async () => {
  const suite = `if test -e a.claim -a -e c.txt -a ! -e b.claim; then ${hold('without-b')}; fi; ! ls a.claim b.claim`;
  const project = fleet.project({
    config: { waves: { schedule: 'lockstep' } },
    gates: { test: suite, test_quick: 'true' },
    tasks: [
      { id: 'a', does: 'echo $CALL >a.txt; if [ $CALL = 1 ]; then touch a.claim; else rm a.claim; fi' },
      { id: 'b', does: 'touch b.claim' },
      { id: 'c' },
    ],
  });
  await project.start();
  await project.noted('without-b');
  await project.do('inject', `${project.name}/a`, 'Leave that to b.');
  project.signal('without-b');
  const { task } = await project.wait();
  expect([project.landed(), project.calls('b'), task.b.demotions]).toEqual([['b', 'c', 'a'], 1, 0]);
});

test('P12: nobody is demoted for a gate that is mended while the barrier looks for the culprit', async () => {
  const wrong = `if test -e a.txt; then touch $NOTES/red; false; elif test -e $NOTES/red; then ${hold('head')}; fi`;
  const project = fleet.project({
    config: { waves: { schedule: 'lockstep' } },
    gates: { test: wrong, test_quick: 'true' },
    tasks: [{ id: 'a' }, { id: 'b' }],
  });
  await project.start();
  await project.noted('head');
  project.reconfigure({ gates: { test: 'true' } });
  await project.do('resume', project.name, '--reload');
  project.signal('head');
  await project.wait();
  expect([project.landed(), await project.events('reconcile_demotion')]).toEqual([['a', 'b'], []]);
});

test('a test that was flaky before runs again however it fails, and costs no repair round', async () => {
  const flake = (name) =>
    `if mkdir $NOTES/${name} 2>/dev/null; then echo "not ok - retries a request"; echo ${name}; exit 1; fi`;
  const project = fleet.project({
    gates: { test: `if test -e a.txt; then ${flake('attempt')}; else ${flake('base')}; fi` },
    tasks: [{ id: 'a' }],
  });
  await project.run();
  expect([project.landed(), project.calls('a')]).toEqual([['a'], 1]);
});
