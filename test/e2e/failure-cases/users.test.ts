// A user who goes on working, and what they find afterwards.
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, useFleet, writeFiles } from '../../support/project.ts';

const fleet = useFleet();

// It mostly waits for the signer's time to run out, so the other tests run meanwhile.
test.concurrent('hooks that fail and a signer that never answers cost nothing', async () => {
  const project = fleet.project({ tasks: [{ id: 'a' }] });
  const hooks = ['pre-commit', 'commit-msg', 'pre-merge-commit', 'post-merge', 'reference-transaction', 'pre-receive'];
  const [signer, unlocked] = [join(project.folder, 'signer'), join(project.folder, 'unlocked')];
  const programs = {
    ...Object.fromEntries(hooks.map((hook) => [`repo/.git/hooks/${hook}`, `touch ${project.notes}/hook; exit 1`])),
    signer: `while [ -e ${signer} ] && [ ! -e ${unlocked} ]; do sleep 1; done; cat >/dev/null
      printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; printf -- '-----BEGIN PGP SIGNATURE-----\\n-----END PGP SIGNATURE-----\\n'`,
  };
  for (const [path, script] of Object.entries(programs)) {
    writeFiles(project.folder, { [path]: `#!/bin/sh\n${script}\n` });
    chmodSync(join(project.folder, path), 0o755);
  }
  project.git('config', 'commit.gpgSign', 'true');
  project.git('config', 'gpg.program', signer);

  expect((await project.run()).state).toBe('awaiting_merge');
  expect(await project.refusal('merge', project.name)).toMatch(/nothing has moved.*Unlock your signing key/s);
  expect(project.git('rev-parse', 'main')).toBe(project.base);
  writeFiles(project.folder, { unlocked: '' });
  await project.do('merge', project.name);
  expect(project.git('cat-file', 'commit', 'main')).toContain('gpgsig');
  expect(existsSync(join(project.notes, 'hook'))).toBe(false);
});

test.concurrent('a user who checks the epic branch out, commits on it and amends the base loses nothing', async () => {
  const project = fleet.project({
    gates: { test: 'test ! -e red' },
    tasks: [{ id: 'a' }, { id: 'b', does: 'await go; echo b >b.txt' }],
  });
  const resume = () => project.do('resume', project.name).then(() => project.wait());
  await project.start();
  await eventually('a to land', () => project.landed().length === 1);
  project.git('commit', '--quiet', '--amend', '--message', 'Start again');
  const amended = project.git('rev-parse', 'main');
  project.git('switch', '--quiet', project.branch);
  project.signal('go');
  expect(await project.wait()).toMatchObject({ state: 'paused', reason: expect.stringContaining('is checked out') });
  expect([project.landed(), project.git('status', '--porcelain')]).toEqual([['a'], '']);

  const red = project.commit({ red: '' });
  expect(await resume()).toMatchObject({ state: 'paused', reason: expect.stringMatching(/Your commit .* is red/) });
  expect(project.git('rev-parse', project.branch)).toBe(red);

  project.git('mv', 'red', 'mine.txt');
  const green = project.commit({});
  project.git('switch', '--quiet', 'main');
  expect((await resume()).state).toBe('awaiting_merge');
  expect([project.git('rev-parse', `${project.branch}^`, 'main'), project.landed(), project.calls('b')]).toEqual([
    `${green}\n${amended}`,
    ['a', 'b'],
    1,
  ]);
});

test.concurrent('gc removes what is closed and merged, and unmerged work only when told to', async () => {
  const own = fleet.project({
    tasks: [{ id: 'a' }],
    scripts: { edit: 'echo $CALL >a.txt', turn: 'echo >notes.txt; echo FLEET-DONE' },
  });
  const run = (name) => own.run('--name', name);
  const branches = () => own.git('branch', '--format=%(refname:short)').split('\n');
  const projects = () => readdirSync(join(fleet.root, 'projects')).filter((name) => !/^e\d/.test(name));
  await Promise.all([run('landed'), run('taken'), run('open')]);
  await own.do('cancel', 'landed');
  writeFiles(own.kit, { edit: 'echo draft >draft.txt; echo "BLOCKED: no idea"' });
  await run('drafted');
  await own.do('cancel', 'drafted');
  const { node } = await own.json('spawn', '-', join(own.repo, 'README.md'));
  await eventually('the node to end', async () => (await fleet.status()).nodes[0]?.state === 'done');

  const closed = ['landed', 'drafted', node];
  expect((await own.json('gc', ...closed)).kept).toEqual([
    { id: 'landed', unmerged: 'the commits on fleet/landed' },
    { id: 'drafted', unmerged: 'the edits of a' },
    { id: node, unmerged: `the commits on fleet-node/${node}` },
  ]);
  expect(await own.do('diff', 'drafted', 'a')).toContain('+draft');
  expect(await own.refusal('gc', 'open', '--unmerged')).toContain('open is no closed epic');
  await own.do('gc', ...closed, '--unmerged', '--dry-run');
  expect(projects()).toHaveLength(5);
  await own.do('gc', ...closed, '--unmerged');
  expect(branches()).toEqual(['fleet/open', 'fleet/taken', 'main']);

  await own.do('cancel', 'open');
  await own.do('merge', 'taken', '--squash');
  own.commit({ 'a.txt': 'changed since\n' });
  expect(await own.do('gc', 'taken', 'open')).toMatch(/Removed taken, with the branch.*Kept open.*--unmerged/s);
  expect([branches(), projects()]).toEqual([['fleet/open', 'main'], [expect.stringMatching(/^open-/)]]);
  expect(await own.refusal('status', 'taken')).toContain('taken');
  expect(readdirSync(join(fleet.root, 'nodes'))).toEqual(['1']);
  expect(readFileSync(join(own.repo, 'a.txt'), 'utf8')).toBe('changed since\n');
});
