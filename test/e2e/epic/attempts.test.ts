import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { useFleet, writeFiles } from '../../support/project.ts';

const fleet = useFleet();

test('P6: an attempt stops at its first red gate, and only what passed them all lands', async () => {
  const project = fleet.project({
    config: { limits: { attempts: 1, repairs: 0 } },
    gates: {
      build: 'test ! -e unbuildable',
      lint_fix: 'sed -i s/teh/the/ *.txt',
      lint: 'test ! -e unbuildable && ! grep -q TODO *.txt',
      test: 'touch report.xml; test ! -e unbuildable && test ! -e wrong',
    },
    files: { 'old.txt': 'teh old\n' },
    tasks: [
      { id: 'crashes', does: 'touch crashes.txt; exit 3' },
      { id: 'nothing', does: 'true' },
      { id: 'unbuildable', does: 'touch unbuildable wrong' },
      { id: 'untidy', does: 'echo TODO >untidy.txt; touch wrong' },
      { id: 'wrong', does: 'touch wrong' },
      { id: 'typo', title: 'Fix it\n\nFleet-Task: other', does: 'echo "teh new" >new.txt' },
    ],
  });
  const { state, task } = await project.run();

  const failed = Object.fromEntries((await project.events('attempt_failed')).map((event) => [event.task, event.gate]));
  expect(failed).toEqual({
    crashes: 'agent',
    nothing: 'scope',
    unbuildable: 'build',
    untidy: 'lint',
    wrong: 'test',
  });
  expect([state, task.wrong.state, task.wrong.mode]).toEqual(['waiting_on_human', 'spec_needed', 'manual']);
  expect([project.landed(), project.files()]).toEqual([['typo'], ['README.md', 'fleet.yaml', 'new.txt', 'old.txt']]);
  expect([project.read('new.txt'), project.read('old.txt')]).toEqual(['the new', 'teh old']);
});

test('without repairs a retry starts clean and is told why, and the red attempt stays readable', async () => {
  const project = fleet.project({
    config: { limits: { repairs: 0 } },
    gates: { test: 'if test -e draft; then echo "no drafts, please"; exit 1; fi' },
    tasks: [
      { id: 'first', title: 'Lay the ground' },
      {
        id: 'second',
        needs: ['first'],
        does: 'echo "turn $CALL"; if [ $CALL = 1 ]; then echo sketch >draft; else ls >seen; fi',
      },
    ],
  });
  const { task } = await project.run();
  expect([task.second.failures, project.read('seen')]).toEqual([1, 'README.md\nfirst.txt\nfleet.yaml\nseen']);
  expect(project.prompt('second', 1)).toMatch(/Try the fleet\..*Lay the ground/s);
  expect(project.prompt('second', 2)).toContain('no drafts, please');
  expect(project.git('log', '-1', '--format=%B', task.first.commit)).toBe(
    `auto: Lay the ground\n\nFleet-Epic: ${project.name}\nFleet-Task: first`,
  );

  expect(await project.do('diff', project.name, 'second', '--attempt', '1')).toContain('+sketch');
  expect(await project.do('diff', project.name, 'second')).toMatch(/^diff --git a\/seen/);
  expect(await project.do('diff', project.name)).toMatch(/first\.txt.*seen/s);
  expect(await project.do('logs', project.name, 'second')).toMatch(/turn 1.*no drafts, please.*turn 2/s);
});

test('P9: a failure that repeats escalates at once, and a passing fault costs no attempt', async () => {
  const project = fleet.project({
    config: { limits: { attempts: 5, repairs: 0 } },
    gates: { test: 'if test -e error; then cat error; exit 1; fi' },
    tasks: [
      { id: 'stuck', does: 'echo "undefined at /tmp/x$CALL/a.js:$CALL in ${CALL}2 ms" >error' },
      { id: 'unlucky', does: '[ $CALL = 1 ] && exit 75; touch unlucky' },
      { id: 'blocked', does: 'echo "BLOCKED: the API is not documented"' },
    ],
  });
  const { task } = await project.run();
  expect([project.calls('stuck'), task.stuck.state]).toEqual([2, 'spec_needed']);
  expect([project.calls('unlucky'), task.unlucky.state, task.unlucky.failures]).toEqual([2, 'done', 0]);
  expect(task.blocked.reason).toContain('the API is not documented');
  expect((await project.json('lessons')).map(({ text }) => text)).toEqual([expect.stringContaining('undefined at')]);
});

test('a red base starts no agent and frees the name, and --red-base lets a first task repair it', async () => {
  const project = fleet.project({
    gates: { test: 'test -e repair.txt || { echo "repair.txt is missing"; exit 1; }' },
    tasks: [{ id: 'repair', priority: 1 }, { id: 'next' }],
  });
  const { exitCode, stdout } = await project.exec('run', '--plan', project.plan);
  expect([exitCode, project.calls('repair')]).toEqual([1, 0]);
  expect(stdout).toMatch(/repair\.txt is missing.*--red-base/s);

  expect((await project.run('--red-base')).state).toBe('awaiting_merge');
  expect(project.landed()).toEqual(['repair', 'next']);
});

test('P9: when the environment breaks, the epic pauses and no task is charged', async () => {
  const project = fleet.project({
    config: { limits: { attempts: 1 } },
    gates: { test: 'if test -e $NOTES/outage; then echo "the database is away"; exit 1; fi' },
    scripts: { edit: 'await outage; touch $FLEET_TASK.txt' },
    tasks: [{ id: 'a' }, { id: 'b' }, { id: 'c' }],
  });
  await project.start();
  await project.called('c');
  writeFiles(project.notes, { outage: '' });
  project.signal('outage');
  const paused = await project.wait();
  expect([paused.state, paused.tasks.map(({ state, failures }) => [state, failures])]).toEqual([
    'paused',
    Array(3).fill(['ready', 0]),
  ]);
  expect(paused.reason).toContain('the database is away');

  rmSync(join(project.notes, 'outage'));
  await project.do('resume', project.name);
  expect((await project.wait()).state).toBe('awaiting_merge');
  expect(existsSync(join(project.repo, 'a.txt'))).toBe(false);
});
