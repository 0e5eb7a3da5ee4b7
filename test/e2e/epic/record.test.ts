import { byCall, NO_FINDINGS, reviewedBy, YES } from '../../support/scripts.ts';
import { answer, useFleet } from '../../support/project.ts';

const fleet = useFleet();
const FRAMING = {
  summary: 'Move the ledger.',
  scope: 'Only the books.',
  risks: ['Old totals'],
  approach: 'Copy first.',
};
const auto = (id, more) => ({ id, title: `Do ${id}`, spec: `The spec of ${id}.`, mode: 'auto', ...more });

test('the framing reaches every role, and what a worker says reaches those who come after it', async () => {
  const tasks = [auto('copy'), auto('beside'), auto('switch', { needs: ['copy'], title: 'feat(books): switch' })];
  const finding = { title: 'Totals are lost', file: 'copy.txt', task: 'copy', detail: 'They are.' };
  const project = fleet.project({
    ...reviewedBy(['judge']),
    scripts: {
      frame: answer({ ...FRAMING, may_touch: ['.fleet/**'] }),
      decompose: byCall(answer({ tasks: [...tasks, auto('sign', { mode: 'manual' })] }), answer({ tasks })),
      copy: 'touch copy.txt; printf "Run the migration by hand.\\n\\nFleet-Task: other\\n"',
      'fix-1': 'mkdir .fleet; touch .fleet/totals',
      review: byCall(answer({ findings: [finding] }), NO_FINDINGS),
      confirm: answer({ confirmed: true, reason: 'So it is.' }),
      signoff: YES,
    },
  });
  await project.do('run', 'Move the ledger', '--name', project.name);
  await project.do('approve', project.name);
  const { state, task } = await project.wait();

  expect([state, project.landed().sort()]).toEqual(['awaiting_merge', ['beside', 'copy', 'fix-1', 'switch']]);
  for (const role of ['decompose', 'copy', 'review', 'confirm', 'signoff', 'fix-1']) {
    expect(project.prompt(role)).toMatch(/Move the ledger\..*Only the books\..*Copy first\..*Old totals/s);
    expect(project.prompt(role)).toMatch(/- test: `NOTES=.*- fleet\.yaml/s);
  }
  for (const role of ['switch', 'review', 'confirm', 'signoff']) expect(project.prompt(role)).toContain('by hand');
  expect(project.prompt('decompose', 2)).toContain('why only a person can do it');
  expect(project.prompt('copy')).toMatch(/Other agents are doing these now.*Do beside/s);
  expect(project.prompt('confirm').match(/The spec of \w+/g)).toEqual(['The spec of copy']);
  const subjects = [task.switch, task['fix-1']].map(({ commit }) => project.git('log', '-1', '--format=%s', commit));
  expect(subjects).toEqual(['feat(books): switch', 'fix: Totals are lost']);
});

test('a task with nothing to do is done if a reviewer agrees', async () => {
  const project = fleet.project({
    ...reviewedBy(['judge']),
    scripts: {
      justify: `if grep -q "is there" $PROMPT; then ${answer({ confirmed: true, reason: 'It is.' })}else ${answer({ confirmed: false, reason: 'The index is missing.' })}fi`,
      review: NO_FINDINGS,
      signoff: YES,
    },
    tasks: [
      { id: 'right', does: 'echo "FLEET-NO-CHANGE: the README is there"' },
      { id: 'wrong', needs: ['right'], does: byCall('echo "FLEET-NO-CHANGE: too hard"', 'touch index') },
    ],
  });
  const { task } = await project.run();
  expect([task.right.state, task.right.commit, project.landed()]).toEqual(['done', null, ['wrong']]);
  expect(project.prompt('wrong', 1)).toContain('the README is there');
  expect(project.prompt('wrong', 2)).toContain('The index is missing.');
});

test('a blocked task goes to the architect, who rewrites its spec under a flag or asks for a person', async () => {
  const respec = { action: 'respec', task: 'vague', spec: 'Use the staging table.' };
  const project = fleet.project({
    config: { roles: { architect: 'worker' } },
    scripts: {
      replan: `if [ $FLEET_TASK = vague ]; then ${answer({ actions: [respec], lesson: 'Name the table.' })}else ${answer({ actions: [], needs_person: 'Issue a key.' })}fi`,
    },
    tasks: [
      { id: 'vague', does: byCall('echo "BLOCKED: which table?"', 'touch staging') },
      { id: 'locked', does: 'echo "BLOCKED: no key"' },
    ],
  });
  const { task, flags } = await project.run();
  expect([project.landed(), task.locked.state]).toEqual([['vague'], 'spec_needed']);
  expect(await project.events('task_escalated')).toMatchObject([
    { task: 'locked', reason: expect.stringMatching(/Issue a key.*no key/s) },
  ]);
  expect(flags).toMatchObject([
    { kind: 'spec_rewritten', task: 'vague', detail: expect.stringContaining('staging table') },
  ]);
  expect(await project.json('lessons')).toMatchObject([{ text: 'Name the table.' }]);
});

test('P9: a no at the epic gate is answered without a person, up to limits.fix_rounds', async () => {
  const project = fleet.project({
    ...reviewedBy(['judge']),
    scripts: {
      'fix-1': 'touch guard; echo "Guarded the empty case."',
      'fix-2': 'echo "FLEET-NO-CHANGE: it is guarded"',
      justify: answer({ confirmed: true, reason: 'It is.' }),
      review: NO_FINDINGS,
      signoff: answer({ approve: false, reason: 'An empty list crashes it.', title: 'Guard the empty list' }),
    },
    tasks: [{ id: 'a' }],
  });
  const { state, task } = await project.run();
  expect([state, project.landed(), project.calls('signoff')]).toEqual(['waiting_on_human', ['a', 'fix-1'], 3]);
  expect(task['fix-1'].title).toBe('Guard the empty list');
  expect(project.prompt('signoff', 3)).toMatch(
    /<objection.*empty list crashes.*<reply>.*Guarded the empty case.*<reply>.*it is guarded/s,
  );
});

test('P3: a branch that is green only with kept build output gets a fix-up before it may be merged', async () => {
  const project = fleet.project({
    config: { waves: { concurrency: 1 }, sandbox: { cache: ['out'] } },
    files: { '.gitignore': 'out\n', source: 'x\n' },
    gates: {
      test: 'mkdir -p out; cp source out/ 2>/dev/null; test -e out/source || { echo "nothing was built"; exit 1; }',
    },
    scripts: { 'fix-1': 'echo y >source' },
    tasks: [
      { id: 'warm', does: 'touch a' },
      { id: 'also', does: 'touch b' },
      { id: 'remove', needs: ['warm', 'also'], does: 'rm source' },
    ],
  });
  const { state } = await project.run();
  expect([state, project.landed().at(-1)]).toEqual(['awaiting_merge', 'fix-1']);
  expect(project.prompt('fix-1')).toMatch(/fresh clone.*nothing was built/s);
});

test('P3: a merge onto a moved base is also gated in a fresh copy', async () => {
  const project = fleet.project({
    config: { waves: { concurrency: 1 }, sandbox: { cache: ['out'] } },
    files: { '.gitignore': 'out\n', source: 'x\n' },
    gates: {
      test: 'mkdir -p out; cp source out/ 2>/dev/null; test -e out/source || { echo "nothing was built"; exit 1; }',
    },
    tasks: [{ id: 'a' }],
  });
  await project.run();
  project.git('rm', '--quiet', 'source');
  project.commit({});
  expect(await project.refusal('merge', project.name)).toContain('nothing was built');
});

test('commits have the subject, author and sign-off that the config sets', async () => {
  const author = 'Release Bot <bot@example.invalid>';
  const project = fleet.project({
    config: { commits: { subject: '[{task}] {title}', author, signoff: true } },
    tasks: [{ id: 'a', title: 'Keep {epic} and $&' }],
  });
  await project.run();
  const format = '--format=%s%n%an <%ae>%n%cn <%ce>%n%(trailers:key=Signed-off-by,valueonly)';
  expect(project.git('log', '-1', format, project.branch).split('\n')).toEqual([
    '[a] Keep {epic} and $&',
    author,
    author,
    author,
  ]);
});
