import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ensureTool } from '../../../lib/tools/ensure.ts';
import { useFleet, writeFiles } from '../../support/project.ts';

const fleet = useFleet({ JJ_CONFIG: '/dev/null', JJ_USER: 'Jay', JJ_EMAIL: 'jay@example.invalid' });
const program = await ensureTool('jj');
const jjIn =
  (project) =>
  (...args) =>
    execFileSync(program, args, { cwd: project.repo, env: fleet.env, encoding: 'utf8', stdio: 'pipe' }).trim();

/** Makes the project's repository a clone of what it was. */
function reclone(project, ...options) {
  const upstream = join(project.folder, 'upstream');
  project.git('config', 'uploadpack.allowFilter', 'true');
  renameSync(project.repo, upstream);
  const identity = ['-c', 'user.name=Tester', '-c', 'user.email=tester@example.invalid'];
  execFileSync('git', ['clone', '-q', ...identity, ...options, `file://${upstream}`, project.repo], { env: fleet.env });
}

test('a subfolder of a linked worktree of a shallow clone, on a base with an odd name', async () => {
  const base = 'rél/1.x+$y';
  const project = fleet.project({
    tasks: [{ id: 'a', does: 'git log --oneline >a.txt' }],
    files: { 'sub/file': '' },
  });
  project.base = project.commit({ second: '' }, 'Second');
  reclone(project, '--depth=1');
  const [main, linked] = [project.repo, join(project.folder, 'linked')];
  project.git('worktree', 'add', '--quiet', '-b', base, linked);
  project.repo = join(linked, 'sub');

  expect((await project.run()).state).toBe('awaiting_merge');
  await project.do('merge', project.name);
  expect(readFileSync(join(linked, 'a.txt'), 'utf8')).toMatch(/^\w+ Second\n$/);
  expect([project.git('rev-parse', 'main'), existsSync(join(main, 'a.txt'))]).toEqual([project.base, false]);
  project.git('fsck');
});

test('a detached HEAD in a partial clone, whose stashes no agent can read', async () => {
  const does = 'git cat-file --batch-all-objects --batch 2>/dev/null | grep -ac "in [a] stash" >b.txt || true';
  const project = fleet.project({ tasks: [{ id: 'a' }, { id: 'b', does }], files: { old: 'never downloaded\n' } });
  project.commit({ old: 'new\n' });
  reclone(project, '--filter=blob:none');
  project.git('switch', '--quiet', '--detach');
  const main = project.git('rev-parse', 'main');
  project.commit({ mine: '' });
  for (const form of ['packed', 'loose']) {
    project.git('gc', '--quiet');
    writeFiles(project.repo, { mine: `${form}, and only in a stash\n` });
    project.git('stash');
  }

  expect([(await project.run()).state, project.read('b.txt')]).toEqual(['awaiting_merge', '0']);
  project.commit({ later: '' });
  await project.do('merge', project.name);
  expect(project.files('HEAD')).toEqual(expect.arrayContaining(['a.txt', 'b.txt', 'later', 'mine']));
  expect([project.git('rev-parse', 'main'), project.git('status', '--porcelain')]).toEqual([main, '']);
});

test.each(['--colocate', '--no-colocate'])('a jj repository made with %s', async (form) => {
  const project = fleet.project({ tasks: [{ id: 'a' }] });
  const jj = jjIn(project);
  const show = (revision, template) => jj('log', '--no-graph', '-r', revision, '-T', template);
  rmSync(join(project.repo, '.git'), { recursive: true });
  jj('git', 'init', form);
  jj('commit', '--message', 'Start');
  jj('bookmark', 'create', 'trunk', '-r', '@-');
  writeFiles(project.repo, { 'mine.txt': 'in the working copy\n' });
  const before = show('@', 'commit_id');

  expect((await project.run()).state).toBe('awaiting_merge');
  expect(jj('file', 'show', '-r', project.branch, 'a.txt')).toBe('a');
  expect(show('@', 'commit_id')).toBe(before);

  jj('commit', '--message', 'Mine');
  jj('bookmark', 'set', 'trunk', '-r', '@-');
  writeFiles(project.repo, { 'draft.txt': 'not done\n' });
  const key = join(project.folder, 'key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  for (const setting of Object.entries({ behavior: 'own', backend: 'ssh', key }))
    jj('config', 'set', '--repo', `signing.${setting[0]}`, setting[1]);
  await project.do('merge', project.name);
  expect(show('trunk | trunk-', 'if(signature, "signed ")')).toMatch(/^signed signed/);
  expect(jj('file', 'list', '-r', 'trunk').split('\n')).toEqual(['README.md', 'a.txt', 'fleet.yaml', 'mine.txt']);
  expect(show('trunk', 'author.name()')).toBe('Jay');
  expect(jj('diff', '--summary')).toBe('A draft.txt');
});

test('ignored source goes back to the agent, is shown to the person, and lands once it is added by force', async () => {
  const does = 'mkdir -p build; echo >build/plan.js; echo >a.txt; test -z "$FLEET_REPAIR" || git add -f build/plan.js';
  const project = fleet.project({
    files: { '.gitignore': 'build\n' },
    tasks: [{ id: 'a', scope: ['build/plan.js'], does }],
  });
  await project.run();
  expect(project.prompt('a', 2)).toMatch(/build\/plan\.js: .*git add -f/);
  expect(await project.do('events', project.name)).toContain('build/plan.js');
  expect(project.files()).toContain('build/plan.js');
});
