// From a goal to a merged pull request, through the real gh and glab. The owner only approves the framing.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { FORGE_KINDS } from '../../support/forges/server.ts';
import { answer, eventually, writeFiles } from '../../support/project.ts';
import { NO_FINDINGS, reviewedBy, YES } from '../../support/scripts.ts';
import { useForgeProjects } from './followed.ts';

const onForge = useForgeProjects();

test.each(FORGE_KINDS)('on %s, comments, CI, a push, a moved base and a crash end in a merge', async (kind) => {
  const { fleet, forge, project, colleaguePushes, pushed, pushedFiles, told, settled } = await onForge(kind, {
    ...reviewedBy(['judge']),
    scripts: {
      frame: answer({ summary: 'One file.', scope: 'The top.', risks: ['None.'], approach: 'Write it.' }),
      decompose: answer({ tasks: [{ id: 'a', spec: 'Make a.', mode: 'auto' }] }),
      review: NO_FINDINGS,
      signoff: YES,
      'fix-1': '{ env; xargs cat <"$NOTES/logins"; } >"$NOTES/seen" 2>/dev/null; echo politely >>a.txt',
      'fix-2': 'await restarted; echo mended >ci.txt',
    },
  });
  const { name, branch } = project;
  Object.assign(fleet.env, { GH_ENTERPRISE_TOKEN: 'dummy', GITLAB_TOKEN: 'dummy' });
  const login = join(forge.folder, kind === 'github' ? 'gh/hosts.yml' : 'glab/config.yml');
  expect(readFileSync(login, 'utf8')).toContain('dummy');
  writeFiles(project.notes, { logins: login });
  await project.do('run', 'Add a file', '--name', name, '--pr');
  await project.do('pr', name, '--interval', '1');
  await project.do('approve', name);
  await eventually('the pull request', () => forge.pull);
  expect(forge.pull).toMatchObject({ title: 'Add a file', branch, base: 'main', draft: false });

  forge.comment('Words of a stranger.', { by: 'stranger' });
  const comment = forge.comment('Say it politely.', { path: 'a.txt', line: 1 });
  forge.comment('More words of a stranger.', { by: 'stranger', replyTo: comment });
  const reply = await eventually('the reply', () => forge.replies[0]);
  expect(project.prompt('fix-1')).toContain('> Say it politely.');
  expect(reply).toMatchObject({ thread: comment.thread, body: expect.stringContaining(forge.tip(branch)) });
  expect(forge.git('show', `${branch}:a.txt`)).toBe('a\npolitely');

  forge.failJob('lint', 'ci.txt is missing');
  await project.called('fix-2');
  expect(project.prompt('fix-2')).toMatch(/^> .*ci\.txt is missing/m);
  await fleet.crash();
  await project.do('up');
  project.signal('restarted');
  await pushed('ci.txt');
  await settled();

  const theirs = colleaguePushes(branch, { 'theirs.txt': 'From a colleague.\n' });
  await eventually('the push to be adopted', () => project.files().includes('theirs.txt'));
  const base = colleaguePushes('main', { 'base.txt': 'From the base.\n' });
  forge.pull.needsBase = 'behind';
  await pushed('base.txt');
  forge.pull.needsBase = false;
  expect(forge.git('rev-list', branch).split('\n')).toEqual(expect.arrayContaining([theirs, base]));
  expect(pushedFiles()).toEqual(['README.md', 'a.txt', 'base.txt', 'ci.txt', 'fleet.yaml', 'theirs.txt']);

  expect(await project.wait()).toMatchObject({ state: 'awaiting_merge', head: forge.tip(branch) });
  await settled();
  forge.squashMerge();
  await eventually('the merge', async () => (await project.epic()).state === 'merged');

  expect((await project.epic()).tasks.map(({ id }) => id)).toEqual(['a', 'fix-1', 'fix-2']);
  expect([forge.pulls.length, forge.replies.length, await told()]).toEqual([1, 1, []]);
  const calls = readdirSync(project.notes).filter((each) => each.includes('#'));
  for (const call of calls)
    expect(readFileSync(join(project.notes, call, 'prompt'), 'utf8')).not.toContain('of a stranger');
  expect(readFileSync(join(project.notes, 'seen'), 'utf8')).toMatch(/^FLEET_TASK=fix-1$/m);
  expect(readFileSync(join(project.notes, 'seen'), 'utf8')).not.toMatch(/dummy|GH_|GLAB_|GITLAB_/);
});
