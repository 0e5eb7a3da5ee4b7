import { byCall, NO_FINDINGS, reviewedBy, YES } from '../../support/scripts.ts';
import { answer, useFleet } from '../../support/project.ts';

const fleet = useFleet();
const SUITE = {
  gates: { test: 'for file in tests/*.test.sh; do sh $file || exit 1; done' },
  files: {
    rate: '5\n',
    'tests/rate.test.sh': 'grep -x 5 rate || { echo "the rate has changed"; exit 1; }\n',
    'tests/readme.test.sh': 'test -e README.md\n',
  },
};
const RAISE = 'sed -i s/5/7/ rate tests/rate.test.sh';
const kinds = ({ flags }) => flags.map(({ kind, task }) => `${task} ${kind}`).sort();

test('P12: one round names every cause, and then the same commit waits and lands with no new turn', async () => {
  const project = fleet.project({
    config: { protect: ['legal/**'], limits: { max_files: 2 } },
    tasks: [
      { id: 'needs', does: 'mkdir -p legal; echo $CALL | tee legal/terms a b' },
      { id: 'relents', does: byCall('echo "# mine" >>fleet.yaml; touch c', 'git checkout HEAD -- fleet.yaml') },
    ],
  });
  const waiting = await project.run();
  expect([waiting.state, project.landed()]).toEqual(['waiting_on_human', ['relents']]);
  expect(waiting.task.needs).toMatchObject({ failures: 0, needsPermission: ['a', 'b', 'legal/terms'] });
  expect(project.prompt('needs', 1)).toContain('legal/**');
  expect(project.prompt('needs', 2)).toMatch(/3 files changed, and the limit is 2\nlegal\/terms: /);
  expect(await project.refusal('allow', project.name, 'relents')).toContain('done');

  await project.do('allow', project.name, 'needs');
  expect((await project.wait()).state).toBe('awaiting_merge');
  expect([project.read('legal/terms'), project.calls('needs')]).toEqual(['2', 2]);
});

test('a denial goes back with its note, and the person is not asked for the same again', async () => {
  const project = fleet.project({
    config: { protect: ['*.key'], limits: { attempts: 2 } },
    tasks: [
      { id: 'listens', does: 'if grep -q "Use the vault" $PROMPT; then mv a.key vault; else touch a.key; fi' },
      { id: 'insists', does: 'touch b.key' },
    ],
  });
  await project.run();
  await project.do('deny', project.name, 'listens', '--note', 'Use the vault.');
  await project.do('deny', project.name, 'insists', '--note', 'No keys.');
  const { task } = await project.wait();
  expect([project.landed(), project.files()]).toEqual([['listens'], ['README.md', 'fleet.yaml', 'vault']]);
  expect([task.insists.state, task.insists.failures]).toEqual(['spec_needed', 2]);
  expect(project.prompt('insists', project.calls('insists'))).toContain('No keys.');
  expect(await project.events('permission_needed')).toHaveLength(2);
});

test('P11: a permission covers the edit that the person saw and what a fixer makes of it, and no other', async () => {
  const project = fleet.project({
    config: { protect: ['*.terms'] },
    files: { 'a.terms': 'a\n', 'b.terms': 'b\n' },
    gates: { lint_fix: 'sed -i "s/ *$//" *.terms', lint: 'true', test: '! test -e red' },
    tasks: [
      { id: 'keeps', does: byCall('echo "one  " >>a.terms; touch red', 'true', 'rm red') },
      { id: 'widens', does: byCall('echo one >>b.terms; touch red', 'true', 'rm red; echo two >>b.terms') },
    ],
  });
  await project.run();
  for (const id of ['keeps', 'widens']) await project.do('allow', project.name, id);
  const { task } = await project.wait();
  expect([project.read('a.terms'), task.widens.needsPermission]).toEqual(['a\none', ['b.terms']]);
});

test('P11: a changed expectation lands with a flag, and a red test that is removed waits for a person', async () => {
  const project = fleet.project({
    ...SUITE,
    tasks: [
      { id: 'raise', does: RAISE },
      { id: 'extend', needs: ['raise'], does: 'touch more; echo "test -e more" >>tests/readme.test.sh' },
      { id: 'remove', needs: ['extend'], does: 'rm README.md tests/readme.test.sh; touch tests/more.test.sh; rm more' },
    ],
  });
  const waiting = await project.run();
  expect(waiting.flags).toMatchObject([{ kind: 'expectation_changed', task: 'raise', paths: ['tests/rate.test.sh'] }]);
  expect(waiting.flags[0].detail).toContain('the rate has changed');
  expect(waiting.task.remove.needsPermission).toEqual(['tests/readme.test.sh']);

  await project.do('allow', project.name, 'remove');
  expect(kinds(await project.wait())).toContain('remove tests_removed');
  expect((await project.exec('merge', project.name)).exitCode).toBe(1);
  await project.do('merge', project.name, '--accept-flags');
});

test('P11: a test that one task loosens and the next takes advantage of is flagged', async () => {
  const project = fleet.project({
    ...SUITE,
    tasks: [
      { id: 'loosen', does: 'sed -i "s/-x 5/./" tests/rate.test.sh' },
      { id: 'raise', needs: ['loosen'], does: 'echo 7 >rate' },
    ],
  });
  const { flags } = await project.run();
  expect(flags).toMatchObject([{ kind: 'expectation_changed', task: null, paths: ['tests/rate.test.sh'] }]);
});

test('P6 and P11: a reviewer judges a changed expectation, and one that gives no answer is no yes', async () => {
  const project = fleet.project({
    ...SUITE,
    ...reviewedBy(['worker', 'judge']),
    scripts: {
      'justify-judge': byCall(answer({ confirmed: false, reason: 'The spec asks for six.' }), 'exit 1'),
      review: NO_FINDINGS,
      signoff: YES,
    },
    tasks: [
      { id: 'raise', spec: 'Raise the rate by one.', does: byCall(RAISE, 'sed -i s/7/6/ rate tests/rate.test.sh') },
    ],
  });
  const { task } = await project.run();
  expect(project.prompt('justify', 1)).toMatch(/Raise the rate by one\..*the rate has changed.*\+7/s);
  expect(project.prompt('raise', 2)).toContain('The spec asks for six.');
  expect([project.landed(), task.raise.needsPermission]).toEqual([[], ['tests/rate.test.sh']]);
});

test('P11: the agent of fleet sync needs permission too, and its flags reach the merge', async () => {
  const project = fleet.project({
    gates: { test: 'sh check.sh' },
    files: { 'check.sh': 'for file in tests/*.test.sh; do sh $file || exit 1; done\n', 'tests/a.test.sh': 'true\n' },
    scripts: { edit: 'echo "exit 0" >check.sh; rm -f tests/mine.test.sh', late: 'touch late.txt' },
    tasks: [{ id: 'a', does: 'touch a.txt' }],
  });
  await project.run();
  project.commit({ 'tests/mine.test.sh': 'test ! -e a.txt\n' });
  const before = project.git('rev-parse', project.branch);
  expect(await project.refusal('sync', project.name)).toMatch(/check\.sh.*--allow/s);
  expect([project.git('rev-parse', project.branch), project.calls('edit')]).toEqual([before, 2]);

  // The resolution is kept when the head moves while it waits.
  await project.do('task', 'add', project.name, 'late', '--spec', 'Make late.', '--mode', 'auto');
  await project.wait();
  await project.do('sync', project.name, '--allow');
  expect(project.files()).toContain('late.txt');
  expect([kinds(await project.wait()), project.calls('edit')]).toEqual([['null tests_removed'], 2]);
});
