import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, useFleet, writeFiles } from '../../support/project.ts';
import { signWithSsh } from '../../support/signing.ts';

const fleet = useFleet();

async function finished(options = {}) {
  const project = fleet.project({
    tasks: [
      { id: 'a', title: 'Add a' },
      { id: 'b', needs: ['a'] },
    ],
    ...options,
  });
  expect((await project.run()).state).toBe('awaiting_merge');
  return project;
}

test('only the merge moves the base: by one commit of the user, leaving their other work alone', async () => {
  const project = fleet.project({
    tasks: [
      { id: 'a', title: 'Add a' },
      { id: 'b', needs: ['a'] },
    ],
  });
  writeFiles(project.repo, { 'staged.txt': 'staged\n' });
  project.git('add', 'staged.txt');
  writeFiles(project.repo, { 'README.md': 'unstaged\n', 'untracked.txt': 'untracked\n' });
  const before = project.git('status', '--porcelain', '--ignored');
  await project.run();
  expect([project.git('rev-parse', 'main'), project.git('status', '--porcelain', '--ignored')]).toEqual([
    project.base,
    before,
  ]);

  expect(await project.do('merge', project.name)).toContain(
    '- Add a (a)\n- b\n\ngreen  test\n\nReduced quorum: no model reviewed it.',
  );
  expect(project.git('log', '--first-parent', '--format=%an %P', `${project.base}..main`)).toBe(
    `Tester ${project.base} ${project.git('rev-parse', project.branch)}`,
  );
  expect(project.git('status', '--porcelain', '--ignored')).toBe(before);
  expect(readFileSync(join(project.repo, 'b.txt'), 'utf8')).toBe('b\n');
  expect(await project.refusal('merge', project.name)).toContain('is merged');
});

test('a merge that would overwrite uncommitted work is refused, and --squash then makes one plain commit', async () => {
  const project = await finished();
  writeFiles(project.repo, { 'a.txt': 'mine\n' });
  expect(await project.refusal('merge', project.name)).toMatch(/main has not moved.*a\.txt/s);
  expect([project.git('rev-parse', 'main'), readFileSync(join(project.repo, 'a.txt'), 'utf8')]).toEqual([
    project.base,
    'mine\n',
  ]);

  project.git('clean', '--force');
  await project.do('merge', project.name, '--squash');
  expect(project.git('log', '--format=%P %s', `${project.base}..main`)).toBe(`${project.base} Try the fleet.`);
});

test('a base that has moved is gated together with the epic, also when it is not checked out', async () => {
  const project = await finished({ gates: { test: '! { test -e a.txt && test -e clash; }' } });
  const red = project.commit({ clash: '' });
  expect(await project.refusal('merge', project.name)).toMatch(/the epic is red.*fleet sync/s);
  expect(project.git('rev-parse', 'main')).toBe(red);

  project.git('rm', '--quiet', 'clash');
  project.commit({ 'mine.txt': 'mine\n' });
  project.git('switch', '--quiet', '--create', 'elsewhere');
  const linked = join(project.folder, 'linked');
  project.git('worktree', 'add', '--quiet', linked, 'main');
  project.git('-C', linked, '-c', 'sequence.editor=echo break >', 'rebase', '--quiet', '--interactive', 'HEAD^');
  expect(await project.refusal('merge', project.name)).toContain('main has not moved. It is being rebased');
  project.git('-C', linked, 'rebase', '--abort');
  project.git('worktree', 'remove', linked);
  await project.do('merge', project.name);
  expect(project.files('main')).toEqual(['README.md', 'a.txt', 'b.txt', 'fleet.yaml', 'mine.txt']);
  expect(existsSync(join(project.repo, 'a.txt'))).toBe(false);
});

test('a conflict with the base moves nothing, and fleet sync has an agent resolve it', async () => {
  const resolves =
    'if grep -qs "^<<<<<<<" a.txt; then echo both >a.txt; else echo "$FLEET_TASK" >"$FLEET_TASK.txt"; fi';
  const project = await finished({ scripts: { edit: resolves } });
  const moved = project.commit({ 'a.txt': 'theirs\n' });
  expect(await project.refusal('merge', project.name)).toMatch(/conflicts in: a\.txt/);
  expect(project.git('rev-parse', 'main')).toBe(moved);

  project.git('switch', '--quiet', project.branch);
  expect(await project.refusal('sync', project.name)).toMatch(/is checked out.*fleet resume/s);
  project.git('switch', '--quiet', 'main');
  await project.do('resume', project.name);
  await project.wait();
  await project.do('merge', project.name);
  expect(project.read('a.txt', 'main')).toBe('both');
});

test('what the user amended away does not come back with the merge', async () => {
  const project = fleet.project({ tasks: [{ id: 'a' }] });
  project.base = project.commit({ 'oops.txt': 'a mistake\n', 'kept.txt': 'kept\n' });
  await project.run();
  project.git('rm', '--quiet', 'oops.txt');
  project.git('commit', '--quiet', '--amend', '--no-edit');

  expect(await project.refusal('merge', project.name)).toContain('--squash');
  await project.do('merge', project.name, '--squash');
  expect(project.files('main')).toEqual(['README.md', 'a.txt', 'fleet.yaml', 'kept.txt']);
});

test('a squash merge made by other means is noticed, also after a later edit of the same lines', async () => {
  const project = await finished();
  project.git('switch', '--quiet', '--create', 'upstream');
  project.git('checkout', project.branch, '--', 'a.txt');
  project.commit({ 'b.txt': 'something else\n' });
  project.git('branch', '--force', 'main');
  expect((await project.wait()).state).toBe('awaiting_merge');

  project.git('reset', '--quiet', '--hard', project.base);
  project.git('merge', '--quiet', '--squash', project.branch);
  project.git('commit', '--quiet', '--message', 'Take it');
  project.commit({ 'a.txt': 'edited since\n' });
  project.git('branch', '--force', 'main');
  expect((await project.wait()).state).toBe('merged');
});

test('what is merged is what the branch shows, wherever a person has moved it', async () => {
  const project = await finished();
  const { name, branch } = project;
  const head = project.git('rev-parse', branch);
  project.git('branch', '--force', branch, `${branch}~1`);
  expect(await project.do('diff', name)).not.toContain('b.txt');
  for (const command of ['merge', 'pr', 'sync'])
    expect(await project.refusal(command, name)).toContain(`git branch -f ${branch} ${head}`);
  project.git('branch', '--delete', '--force', branch);
  expect(await project.refusal('merge', name)).toContain(`git branch ${branch} ${head}`);
  expect(project.git('rev-parse', 'main')).toBe(project.base);

  project.git('switch', '--quiet', '--create', branch, head);
  project.git('revert', '--no-edit', 'HEAD');
  project.git('switch', '--quiet', 'main');
  await project.do('merge', name);
  expect(project.files('main')).toEqual(['README.md', 'a.txt', 'fleet.yaml']);
});

test('a running epic does not put back a commit that was taken off its branch, but it reuses an old branch', async () => {
  const project = fleet.project({ tasks: [{ id: 'a' }, { id: 'b', needs: ['a'], does: 'await go; echo b >b.txt' }] });
  project.git('branch', project.branch);
  project.base = project.commit({ 'later.txt': '' });
  await project.start();
  // b may start before a has landed.
  await eventually('a to land', () => project.landed().includes('a'));
  await project.called('b');
  project.git('branch', '--force', project.branch, `${project.branch}~1`);
  project.signal('go');
  expect([(await project.wait()).state, project.landed()]).toEqual(['paused', []]);
});

test('an export keeps what is done, and why a task is manual', async () => {
  const project = fleet.project({ tasks: [{ id: 'a' }, { id: 'b', mode: 'manual', reason: 'It needs the vault.' }] });
  await project.run();
  expect(await project.do('status', project.name)).toContain('It needs the vault.');
  writeFiles(project.folder, { 'plan.yaml': await project.do('export', project.name) });
  expect(await project.json('run', '--plan', project.plan, '--dry-run')).toMatchObject({
    tasks: [{ state: 'done' }, { state: 'ready', mode: 'manual', reason: 'It needs the vault.' }],
    waves: [],
  });
});

test('where the user signs, every commit that the merge brings is signed, and otherwise the same', async () => {
  const project = await finished();
  signWithSsh(project);
  await project.do('merge', project.name);
  const log = (format, tip) => project.git('log', `--format=${format}`, `${project.base}..${tip}`);
  expect(log('%G?', 'main')).toBe('G\nG\nG');
  expect(log('%T %an %ae %ad %B', 'main^2')).toBe(log('%T %an %ae %ad %B', project.branch));
  expect(await project.do('gc', project.name)).toContain('with the branch');
});
