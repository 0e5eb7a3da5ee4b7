// Checks from red to merged, and checks that are themselves wrong.
import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { useFleet, writeFiles } from '../../support/project.ts';
import { byCall } from '../../support/scripts.ts';
import { check, resultsOf, withChecks } from './project.ts';

const fleet = useFleet();
const DISPUTE = 'echo "FLEET-WRONG-CHECK: It asks for the impossible."';

describe('an epic with checks', () => {
  const tasks = [
    { id: 'a', check: 'grep -q right a.txt', does: byCall('echo wrong >a.txt', 'echo right >a.txt') },
    { id: 'b', needs: ['a'], does: byCall('touch b.txt; rm a.txt', 'git checkout HEAD -- a.txt; touch b.txt ugly') },
    { id: 'c', needs: ['b'] },
  ];
  const project = withChecks(
    fleet.project({ tasks, files: { 'goal.sh': 'true' }, scripts: { 'fix-1': 'rm ugly' } }),
    check('has-a', 'sh goal.sh', { files: { 'goal.sh': 'test -e a.txt' } }),
    check('vain', 'true'),
  );
  const { name } = project;

  test("a task's check sends it back, and a check that has turned green holds the next wave", async () => {
    const epic = await project.run();
    expect([epic.state, resultsOf(epic)]).toEqual(['awaiting_merge', { 'has-a': 'red green', vain: 'green green' }]);
    expect(await project.events('attempt_repair')).toMatchObject([{ task: 'a', gate: 'check' }]);
    expect(await project.events('reconcile_demotion')).toMatchObject([
      { task: 'b', reason: expect.stringContaining('check has-a') },
    ]);
    expect(project.read('goal.sh')).toBe('true');
  });

  test('gc keeps its scripts', async () => {
    const blobs = join(fleet.root, 'blobs');
    for (const blob of readdirSync(blobs)) utimesSync(join(blobs, blob), 0, 0);
    await project.do('gc');
    expect(await project.do('export', name)).toMatch(/goal\.sh: test -e a\.txt[^]*check: grep -q right a\.txt/);
  });

  test('bisect finds the task behind a red command, and opens its fix-up', async () => {
    expect(await project.refusal('bisect', name, '--check', 'true')).toContain('green on the head');
    const found = await project.json('bisect', name, '--check', 'test -e a.txt -a ! -e ugly', '--fix');
    const epic = await project.wait();
    expect(found).toMatchObject({ task: 'b', commit: epic.task.b.commit, fixUp: 'fix-1' });
    expect([epic.state, project.files().includes('ugly')]).toEqual(['awaiting_merge', false]);
  });

  test('a commit by hand that turns a check red fails verify, and is not merged', async () => {
    project.git('switch', '--quiet', project.branch);
    project.git('rm', '--quiet', 'a.txt');
    project.commit({});
    expect(await project.exec('verify', name)).toMatchObject({
      exitCode: 1,
      stdout: expect.stringMatching(/red +check has-a/),
    });
    expect(await project.refusal('merge', name)).toContain('check has-a');
    project.git('reset', '--quiet', '--hard', 'HEAD^');
    project.git('switch', '--quiet', 'main');
  });

  test('nor is it merged with a base that turns one red', async () => {
    await project.do('check', 'add', name, 'calm', '--about', 'There is no storm.', '--run', 'test ! -e storm');
    expect((await project.wait()).state).toBe('awaiting_merge');
    project.commit({ storm: '' });
    expect(await project.refusal('merge', name)).toContain('check calm');
    project.git('reset', '--quiet', '--hard', project.base);
  });

  test('the merge carries the table that verify prints', async () => {
    const [table] = (await project.do('verify', name)).split('\n\n');
    expect(table).toMatch(
      /^green +test\ngreen +check has-a .*red on the base.*\ngreen +check vain .*proves nothing new/,
    );
    await project.do('merge', name);
    expect(project.git('log', '-1', '--format=%b', 'main')).toContain(table);
  });
});

test('a fix-up that disputes its check costs one turn, and the epic goes on once the check is mended', async () => {
  const project = withChecks(
    fleet.project({ tasks: [{ id: 'a' }], scripts: { 'fix-1': DISPUTE } }),
    check('typo', 'cat a.text', { hidden: true }),
  );
  const { name } = project;
  expect(await project.run()).toMatchObject({
    state: 'waiting_on_human',
    next: `fleet check edit ${name} typo --run COMMAND`,
  });
  expect(await project.do('status', name)).toMatch(/asks for the impossible[^]*a\.text: No such file/);
  expect(await project.refusal('merge', name)).toContain('waiting_on_human');

  writeFiles(project.repo, { 'mine.sh': 'cat a.txt' });
  await project.do('check', 'edit', name, 'typo', '--run', 'sh goal.sh', '--file', 'goal.sh=mine.sh');
  const epic = await project.wait();
  expect([epic.state, epic.task['fix-1'].state, project.calls('fix-1')]).toEqual(['awaiting_merge', 'dropped', 1]);
  expect(epic.checks).toMatchObject([{ hidden: true, onBase: 'red', now: 'green' }]);
});

test('a task that a wrong green check holds back keeps its work until that check is dropped', async () => {
  const project = withChecks(
    fleet.project({ tasks: [{ id: 'a', does: byCall('echo work >a.txt', DISPUTE, 'true') }] }),
    check('frozen', 'test ! -e a.txt'),
  );
  const { name } = project;
  expect(await project.run()).toMatchObject({
    state: 'waiting_on_human',
    next: `fleet check edit ${name} frozen --run COMMAND`,
  });
  await project.do('check', 'drop', name, 'frozen');
  expect([(await project.wait()).state, project.read('a.txt')]).toEqual(['awaiting_merge', 'work']);
});

test('a fix-up that is at work when its check changes is judged by the new one', async () => {
  const project = withChecks(
    fleet.project({ tasks: [{ id: 'a' }], scripts: { 'fix-1': byCall('await edited; touch old', 'touch new') } }),
    check('moving', 'test -e old'),
  );
  await project.start();
  await project.called('fix-1');
  await project.do('check', 'edit', project.name, 'moving', '--run', 'test -e new');
  project.signal('edited');
  const epic = await project.wait();
  expect([epic.state, project.landed(), epic.task['fix-1'].attempts]).toEqual(['awaiting_merge', ['a', 'fix-1'], 1]);
  expect(project.prompt('fix-1', 2)).toContain('test -e new');
});

test('a check that is dropped while the epic gate runs it gets no fix-up', async () => {
  const project = fleet.project({ tasks: [{ id: 'a' }] });
  // It runs on the base, on the head, and then at the epic gate.
  const waits = `cd ${project.notes}; mkdir 1 || mkdir 2 || { mkdir 3; until [ -e dropped.signal ]; do sleep 0.05; done; }; false`;
  await withChecks(project, check('doomed', waits)).start();
  await project.noted('3');
  await project.do('check', 'drop', project.name, 'doomed');
  project.signal('dropped');
  const epic = await project.wait();
  expect([epic.state, epic.tasks.length]).toEqual(['awaiting_merge', 1]);
});

test('P10: verify hides the root, even where the folder around it may be read', async () => {
  const project = withChecks(
    fleet.project({ tasks: [{ id: 'a' }], config: { sandbox: { read: [fleet.folder] } } }),
    check('blind', `test -e ${fleet.folder}/e1/kit -a ! -e ${fleet.root}/blobs`),
  );
  await project.run();
  expect(await project.json('verify', project.name)).toMatchObject({ green: true });
});
