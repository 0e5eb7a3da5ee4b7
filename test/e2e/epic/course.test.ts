// A person changes an epic's course: takes a task out or over, merges a part, or moves the base.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { answer, useFleet, writeFiles } from '../../support/project.ts';
import { byCall, NO_FINDINGS, reviewedBy, YES } from '../../support/scripts.ts';

const fleet = useFleet();

const statesOf = ({ tasks }) => Object.fromEntries(tasks.map(({ id, state }) => [id, state]));

/** Its first task lands, and the second waits for `finish`. */
async function halfDone({ first, second, ...options } = {}) {
  const tasks = [
    { id: 'a', does: first },
    { id: 'b', needs: ['a'], mode: 'manual', does: second },
  ];
  const project = fleet.project({ tasks, ...options });
  expect(statesOf(await project.run())).toMatchObject({ a: 'done' });
  return project;
}

async function finish(project) {
  await project.do('task', 'ready', project.name, 'b');
  return project.wait();
}

test('a revert names what needs the task, moves nothing on a conflict or red, and can be undone', async () => {
  const project = fleet.project({
    tasks: [
      { id: 'a' },
      { id: 'edits', needs: ['a'], does: 'echo more >a.txt' },
      { id: 'uses', needs: ['a'] },
      { id: 'loose', needs: ['a'] },
    ],
    gates: { test: 'test -e a.txt || ! test -e uses.txt' },
  });
  const { name, branch } = project;
  const revert = (task) => ['task', 'revert', name, task];
  await project.run();
  const head = project.git('rev-parse', branch);
  expect(await project.refusal(...revert('a'))).toMatch(/need it: edits, uses, loose\..*conflicts.*a\.txt/s);
  expect(project.git('rev-parse', branch)).toBe(head);

  await project.do(...revert('edits'));
  expect(await project.refusal(...revert('a'))).toMatch(/need it: uses, loose\..*is red/s);
  expect([project.git('rev-parse', `${branch}^`), project.read('a.txt')]).toEqual([head, 'a']);
  expect(await project.refusal(...revert('edits'))).toContain('has no commit');

  await project.do(...revert('uses'));
  expect((await project.exec(...revert('a'))).all).toContain('Landed tasks that need it: loose.');
  expect(statesOf(await project.wait())).toEqual({ a: 'dropped', edits: 'dropped', uses: 'dropped', loose: 'done' });
  expect(project.files()).toEqual(['README.md', 'fleet.yaml', 'loose.txt']);

  await project.do('task', 'ready', name, 'a');
  expect((await project.wait()).state).toBe('awaiting_merge');
  expect((await project.json('merge', name)).landed.map(({ task }) => task)).toEqual(['loose', 'a']);
  expect(project.files('main')).toEqual(['README.md', 'a.txt', 'fleet.yaml', 'loose.txt']);
});

test("a task that was marked done at another's commit is not reverted", async () => {
  const project = await halfDone();
  await project.do('task', 'done', project.name, 'b', '--from', project.branch);
  expect(await project.refusal('task', 'revert', project.name, 'b')).toContain('Fleet did not land b');
  expect(project.read('a.txt')).toBe('a');
});

test('--cascade drops what needs the task, and nothing else', async () => {
  const project = fleet.project({
    tasks: [{ id: 'a', mode: 'manual' }, { id: 'b', needs: ['a'] }, { id: 'c', needs: ['b'] }, { id: 'other' }],
  });
  await project.run();
  expect((await project.exec('task', 'drop', project.name, 'a', '--cascade')).all).toContain('Dropped with it: b, c.');
  expect([(await project.wait()).state, project.landed()]).toEqual(['awaiting_merge', ['other']]);
});

test("a checkout has a running agent's edits, and done --from brings the work back", async () => {
  const does = "echo half >a.txt; printf '\\000\\377' >a.bin; rm old.txt; touch $NOTES/edited; await never";
  const project = fleet.project({
    tasks: [
      { id: 'a', does },
      { id: 'b', needs: ['a'] },
    ],
    files: { 'old.txt': 'old\n' },
  });
  const { name } = project;
  await project.start();
  await project.noted('edited');
  expect(await project.refusal('task', 'checkout', name, 'a', project.repo)).toContain('exists already');

  const path = join(project.folder, 'mine');
  const { branch } = await project.json('task', 'checkout', name, 'a', path);
  expect(project.git('-C', path, 'status', '--porcelain')).toBe('A  a.bin\nA  a.txt\nD  old.txt');
  expect([[...readFileSync(join(path, 'a.bin'))], existsSync(join(path, 'old.txt'))]).toEqual([[0, 255], false]);
  expect((await project.wait()).state).toBe('waiting_on_human');

  expect(await project.refusal('task', 'done', name, 'a', '--from', branch)).toContain('uncommitted edits');
  writeFiles(path, { 'a.txt': 'whole\n' });
  project.git('-C', path, 'commit', '--quiet', '--all', '--message', 'Finish it');
  await project.do('task', 'done', name, 'a', '--from', branch);
  expect([(await project.wait()).state, project.calls('a')]).toEqual(['awaiting_merge', 1]);
  expect(project.files()).toEqual(['README.md', 'a.bin', 'a.txt', 'b.txt', 'fleet.yaml']);
  expect(project.read('a.txt')).toBe('whole');
});

test('a partial merge needs a yes, which does not count for the whole epic', async () => {
  const no = (reason) => answer({ approve: false, reason });
  const project = await halfDone({
    ...reviewedBy(['r1'], { limits: { fix_rounds: 0 } }),
    scripts: { review: NO_FINDINGS, signoff: byCall(no('Not by itself.'), YES, no('Half is missing.'), YES) },
  });
  const { name } = project;
  expect(await project.refusal('merge', name, '--partial')).toContain('r1 says no: Not by itself.');
  expect(project.git('rev-parse', 'main')).toBe(project.base);

  // The merge fails after the yes, so the whole epic is judged at that same commit.
  writeFiles(project.repo, { 'a.txt': 'in the way\n' });
  expect(await project.refusal('merge', name, '--partial')).toContain('main has not moved');
  project.git('clean', '--force');
  await project.do('sync', name);
  await project.do('task', 'drop', name, 'b');
  expect([(await project.wait()).state, project.calls('signoff')]).toEqual(['waiting_on_human', 3]);
  expect(project.prompt('signoff', 2)).toContain('merge only the tasks');
  expect(project.prompt('signoff', 3)).not.toContain('merge only the tasks');

  await project.do('task', 'add', name, 'c', '--mode', 'manual');
  expect(await project.do('merge', name, '--partial')).toContain('It goes on with the rest.');
  expect(await project.refusal('merge', name, '--partial')).toContain('Nothing of');
  expect([project.read('a.txt', 'main'), project.calls('signoff')]).toEqual(['a', 4]);
});

test('the rest does not conflict with a half that was squashed by hand', async () => {
  const project = await halfDone({ first: 'echo one >README.md', second: 'echo two >README.md' });
  project.git('merge', '--quiet', '--squash', project.branch);
  project.commit({}, 'The first half');
  project.commit({ 'mine.txt': 'mine\n' });
  expect(await project.do('status', project.name)).toContain('main has moved on by 2 commits');

  expect((await finish(project)).state).toBe('awaiting_merge');
  expect([project.read('mine.txt'), project.calls('edit')]).toEqual(['mine', 0]);
  expect(await project.do('status', project.name)).not.toContain('has moved on');
  await project.do('merge', project.name);
  expect(project.read('README.md', 'main')).toBe('two');
});

test.each([
  ['Fleet', (project) => project.do('merge', project.name, '--partial', '--squash')],
  ['hand', (project) => [project.git('merge', '--quiet', '--squash', project.branch), project.commit({})]],
])('a task that is reverted after a squash by %s leaves the base too', async (_, squash) => {
  const project = await halfDone({ tasks: [{ id: 'a' }, { id: 'b', mode: 'manual' }] });
  await squash(project);
  expect(project.files('main')).toContain('a.txt');
  await project.do('task', 'revert', project.name, 'a');
  await finish(project);
  await project.do('merge', project.name);
  expect(project.files('main')).toEqual(['README.md', 'b.txt', 'fleet.yaml']);
});

test("an epic starts from another's branch", async () => {
  const project = fleet.project({ tasks: [{ id: 'a' }] });
  await project.run();
  const plan = join(project.folder, 'next.yaml');
  writeFiles(project.folder, {
    'next.yaml': 'name: next\ngoal: Go on.\ntasks: [{ id: b, mode: auto, spec: Make b. }]',
  });
  expect(await project.refusal('run', '--plan', plan, '--base', 'main~1')).toContain('no such branch');
  await project.do('run', '--plan', plan, '--base', project.branch);
  await project.do('merge', 'next');
  expect(project.git('rev-parse', 'main')).toBe(project.base);
  await project.do('merge', project.name);
  expect(project.files('main')).toEqual(['README.md', 'a.txt', 'b.txt', 'fleet.yaml']);
});

test('a base that the agent cannot merge in is told once, and not paid for again', async () => {
  const edit = 'grep -qs "^<<<<<<<" a.txt || echo "$FLEET_TASK" >"$FLEET_TASK.txt"';
  const project = await halfDone({ scripts: { edit } });
  const { name } = project;
  const moved = project.commit({ 'a.txt': 'theirs\n' });
  await finish(project);
  const turns = project.calls('edit');
  expect(turns).toBeGreaterThan(0);

  await project.do('task', 'add', name, 'c', '--spec', 'Make c.', '--mode', 'auto');
  expect(statesOf(await project.wait())).toMatchObject({ c: 'done' });
  expect(await project.events('sync_failed')).toMatchObject([{ commit: moved, next: `fleet sync ${name}` }]);
  expect([project.calls('edit'), project.read('a.txt')]).toEqual([turns, 'a']);
  expect(await project.refusal('merge', name)).toContain('conflicts in: a.txt');
});

test('sync: manual leaves a moved base alone', async () => {
  const project = await halfDone({ config: { sync: 'manual' } });
  project.commit({ 'mine.txt': 'mine\n' });
  expect([(await finish(project)).state, project.files().includes('mine.txt')]).toEqual(['awaiting_merge', false]);
  expect(await project.do('status', project.name)).toContain('main has moved on by 1 commit.');
});
