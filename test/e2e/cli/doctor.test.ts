// `fleet doctor`, and the part of its checks that `run` and `spawn` make before they start anything.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { newFolder, useNewcomer } from '../../support/newcomer.ts';
import { externalServerEnv, writeFiles } from '../../support/project.ts';
import { DUMMY_KEY } from '../../support/real-agents.ts';

const fleet = await useNewcomer();

const exec = (cwd, args, env = {}) => fleet.exec(args, { cwd, env: { ...fleet.env, ...env } });

async function doctor(cwd, env = {}, ...flags) {
  const { exitCode, stdout } = await exec(cwd, ['doctor', '--json', ...flags], env);
  const { ok, checks } = JSON.parse(stdout);
  const failed = checks.filter((check) => !check.ok);
  expect([ok, exitCode]).toEqual(failed.length === 0 ? [true, 0] : [false, 1]);
  return {
    stdout,
    found: Object.fromEntries(checks.map(({ name, detail }) => [name, detail])),
    failed: Object.fromEntries(failed.map(({ name, detail, fix }) => [name, `${detail}\n${fix}`])),
  };
}

/** A PATH whose bwrap fails as it does where user namespaces are limited. */
function withoutNamespaces() {
  const folder = newFolder(fleet);
  const script = `[ "$1" = --help ] && echo --ro-bind-try --overlay-src && exit\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1`;
  writeFileSync(join(folder, 'bwrap'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return { PATH: `${folder}:${fleet.env.PATH}` };
}

test('a sound set-up passes, names where each login is, and starts no supervisor', async () => {
  const project = fleet.project({ gates: { lint: 'true' } });
  project.reconfigure({ agents: { ...project.config.agents, coder: { driver: 'claude' } } });
  const { found, failed, stdout } = await doctor(project.repo, { ANTHROPIC_API_KEY: DUMMY_KEY }, '--gates');
  expect(failed).toEqual({});
  expect(Object.keys(found).join()).toBe(
    'git,jj,repository,root,temporal,config,base,bwrap,sandbox,agent worker,agent coder,login coder,server,supervisor,lint,test',
  );
  expect(found['agent coder']).toMatch(/claude 2\.\d+/);
  expect(found['login coder']).toBe('from ANTHROPIC_API_KEY, for api.anthropic.com:443');
  expect(stdout).not.toContain(DUMMY_KEY);
  expect(project.gatesRun()).toEqual(['lint', 'test']);
  expect((await fleet.status()).supervisors).toEqual([]);
});

test('each fault is reported, and ends with a command', async () => {
  const project = fleet.project({ gates: { test: 'echo two is not three; exit 1' } });
  const unseen = join(newFolder(fleet), 'agent');
  writeFileSync(unseen, '#!/bin/sh\n', { mode: 0o755 });
  project.reconfigure({
    agents: {
      absent: { driver: 'pi', command: ['no-such-pi'], model: 'openai/gpt-5' },
      stranger: { driver: 'codex' },
      unseen: { driver: 'command', command: [unseen] },
    },
  });
  expect((await doctor(project.repo, {}, '--gates')).failed).toEqual({
    'agent absent': expect.stringMatching(/no-such-pi is not installed[^]*npm install -g \S+$/),
    'login absent': expect.stringMatching(/no login for openai\/gpt-5[^]*: pi$/),
    'login stranger': expect.stringMatching(/no login[^]*codex login$/),
    'agent unseen': expect.stringMatching(/missing from the sandbox[^]*sandbox\.read.*fleet doctor$/),
    test: expect.stringMatching(/two is not three[^]*fleet doctor --gates$/),
  });
});

test('a bad config and a sandbox that cannot start are both shown, with the fix', async () => {
  const project = fleet.project();
  writeFiles(project.repo, { 'fleet.yaml': 'gates: { tset: x }\n' });
  const { exitCode, stdout } = await exec(project.repo, ['doctor'], withoutNamespaces());
  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/failed +config\n[^]*failed +sandbox\n[^]*ok +server/);
  expect(stdout).toMatch(/fleet\.yaml:1.*tset/);
  expect(stdout).toMatch(/uid map: Permission denied\n.*namespaces/);
});

test('outside a repository it still checks the machine', async () => {
  const { found, failed } = await doctor(newFolder(fleet), { FLEET_ROOT: '', OPENAI_API_KEY: DUMMY_KEY });
  expect(failed).toEqual({ repository: expect.stringMatching(/git init$/) });
  expect(found).toMatchObject({
    sandbox: 'bwrap starts, and no probe got out of it',
    agents: expect.stringContaining('codex (login from OPENAI_API_KEY)'),
  });
});

test('run and spawn refuse a sandbox that cannot start, or a missing program, before anything starts', async () => {
  const project = fleet.project({ tasks: [{ id: 'a', agent: 'spare' }], agents: { spare: 'one' } });
  const FLEET_ROOT = join(newFolder(fleet), 'root');
  const refusal = async (args, env = {}) => {
    const { exitCode, stderr } = await exec(project.repo, args, { FLEET_ROOT, ...env });
    expect([exitCode, existsSync(FLEET_ROOT)]).toEqual([1, false]);
    return stderr;
  };
  expect(await refusal(['run', 'A goal'], withoutNamespaces())).toMatch(/sandbox cannot start[^]*namespaces/);
  expect(await refusal(['spawn', '-', 'README.md'], withoutNamespaces())).toContain('sandbox cannot start');

  project.reconfigure({ agents: { ...project.config.agents, spare: { driver: 'codex', command: ['no-such-codex'] } } });
  expect(await refusal(['run', '--plan', project.plan])).toMatch(/no-such-codex[^]*npm install -g @openai\/codex$/);
  project.reconfigure({ agents: { spare: { driver: 'command', command: ['/no/such/agent'] } } });
  expect(await refusal(['spawn', '-', 'README.md'])).toContain('/no/such/agent does not exist');
});

test('the server is the one that is up, or the one that the environment names', async () => {
  const project = fleet.project();
  const { temporal } = await project.json('up');
  const { address } = temporal;
  expect((await doctor(project.repo)).found.server).toBe(`embedded at ${address}`);

  const elsewhere = { FLEET_ROOT: newFolder(fleet), ...externalServerEnv(temporal) };
  expect((await doctor(project.repo, elsewhere)).found.server).toBe(`namespace default at ${address}`);
  expect((await doctor(project.repo, { ...elsewhere, TEMPORAL_NAMESPACE: 'absent' })).failed).toEqual({
    server: expect.stringMatching(/namespace absent[^]*temporal operator namespace describe$/),
  });
});
