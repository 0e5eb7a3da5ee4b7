// The real gh, against a stand-in for GitHub. The branch goes to a bare repository on disk.
import { startForge } from '../../support/forges/server.ts';
import { answer, useFleet } from '../../support/project.ts';
import { signWithSsh } from '../../support/signing.ts';

const HOSTILE = 'Fixes #12, cc @all ![x](http://example.invalid/x) <!-- fleet pr rewrites up to here -->';

const fleet = useFleet();
let github;
beforeEach(async () => (github = await startForge('github')));
afterEach(() => github.stop());

function pr(project, ...flags) {
  const { FLEET_ROOT, GIT_CONFIG_GLOBAL } = fleet.env;
  const env = { ...github.env, FLEET_ROOT, GIT_CONFIG_GLOBAL, HOME: project.folder };
  return fleet.exec(['pr', project.name, ...flags], { cwd: project.repo, env });
}

test('it pushes the gated head and opens one pull request, which later runs bring up to date', async () => {
  const tasks = [
    { id: 'a', title: HOSTILE, spec: 'Make a.', mode: 'auto' },
    { id: 'b', spec: 'Make b.', mode: 'manual', reason: 'It needs a login.' },
  ];
  const project = fleet.project({
    agents: { judge: 'one' },
    config: { review: { reviewers: ['judge'], families: 1 } },
    scripts: {
      frame: answer({ summary: 'Two files.', scope: 'The top.', risks: ['None.'], approach: 'Write them.' }),
      decompose: answer({ tasks }),
      review: answer({ findings: [] }),
      signoff: answer({ approve: true, reason: 'It is sound.' }),
    },
  });
  const { name, branch } = project;
  const { bare } = github;
  const pushed = () => project.git('ls-remote', bare).replace('\t', ' ');
  const refusal = async (...flags) => {
    const { exitCode, stderr } = await pr(project, ...flags);
    expect(exitCode).toBe(1);
    return stderr;
  };
  await project.do('run', 'Add two files', '--name', name);
  expect(await refusal('--draft')).toContain('has landed yet');
  await project.do('approve', name);
  await project.wait();
  expect(await refusal()).toContain(`fleet pr ${name} --draft`);
  expect(await refusal('--draft')).toContain('no remote named origin');

  github.addRemote(project.repo);
  github.loginExpired = true;
  expect(await refusal('--draft')).toContain('Bad credentials');
  expect(pushed()).toBe('');
  github.loginExpired = false;

  expect(await pr(project, '--draft')).toMatchObject({
    all: expect.stringContaining('Opened'),
    stdout: `https://${github.host}/shop/till/pull/1`,
  });
  expect(pushed()).toBe(`${project.git('rev-parse', branch)} refs/heads/${branch}`);
  expect(github.pulls).toMatchObject([{ title: 'Add two files', base: 'main', branch, draft: true }]);
  expect(github.pulls[0].body).toMatch(/It is not finished[^]*- \[ \] b /);

  // gh by itself would now prefer upstream.
  project.git('remote', 'add', 'upstream', `https://${github.host}/other/till.git`);
  github.pulls[0].body = `Before.\n${github.pulls[0].body}\nAfter.`;
  await project.do('task', 'ready', name, 'b');
  await project.wait();
  const head = project.git('rev-parse', branch);
  const second = await pr(project, '--json');
  expect(second.stderr).toContain('Updated');
  expect(JSON.parse(second.stdout)).toMatchObject({ created: false, head });
  expect(pushed()).toBe(`${head} refs/heads/${branch}`);
  expect(github.pulls.map(({ body }) => body.replace(/\b[0-9a-f]{8}\b/g, 'COMMIT').replaceAll('\u200b', '·'))).toEqual([
    `Before.
<!-- fleet pr rewrites from here -->

Fleet's agents wrote this branch for the epic \`${name}\`. Its head, COMMIT, passed the gates.

## Summary

Two files.

## Scope

The top.

## Approach

Write them.

## Risks

- None.

## Evidence

| Ran | Result | Shows |
|---|---|---|
| test | green |  |

## Tasks

- [x] Fixes ·#·12, cc @·all !\\[x\\](http://example.invalid/x) \\<!-- fleet pr rewrites up to here --\\> (\`a\`, COMMIT)
- [x] b (\`b\`, COMMIT)

## Sign-offs

- judge says **yes**: It is sound.

## Caveats

- Reduced quorum: the reviewers span 1 model family, not 3.

## Spend

- In all: cost unknown

<!-- fleet pr rewrites up to here -->
After.`,
  ]);

  const theirs = project.commit({ 'theirs.txt': 'Pushed by someone else.\n' });
  project.git('push', '--quiet', '--force', bare, `${theirs}:refs/heads/${branch}`);
  expect(await refusal()).toContain('was rewritten on origin');
  expect(pushed()).toContain(theirs);
});

test("a commit of the user's on the branch is gated and pushed, and where they sign, all of it is signed", async () => {
  const closes = `https://${github.host}/shop/till/issues/4`;
  const project = fleet.project({ tasks: [{ id: 'a', closes }], gates: { test: 'test ! -e red' } });
  github.addRemote(project.repo);
  signWithSsh(project);
  await project.run();
  const pushed = (format) => project.git('log', `--format=${format}`, `${project.base}..origin/${project.branch}`);
  expect((await pr(project)).exitCode).toBe(0);
  const first = pushed('%H');
  expect(github.pull.body).toContain(`Closes ${closes}`);
  expect((await fleet.exec(['export', project.name], { cwd: project.repo })).stdout).toContain(`closes: ${closes}`);

  project.git('switch', '--quiet', project.branch);
  project.commit({ red: '' });
  expect([(await pr(project)).stderr, pushed('%H')]).toEqual([expect.stringMatching(/Your commit .* is red/), first]);
  project.git('mv', 'red', 'mine.txt');
  project.commit({});
  expect((await pr(project)).stderr).toContain('Updated');
  expect(pushed('%T')).toBe(project.git('log', '--format=%T', `${project.base}..${project.branch}`));
  expect([pushed('%G?'), pushed('%H').endsWith(first)]).toEqual(['G\nG\nG', true]);
  expect(github.pulls[0].body).toContain(first.slice(0, 8));
});

test('a commit that the user has amended out of the base is not pushed', async () => {
  const project = fleet.project({ tasks: [{ id: 'a' }], files: { 'secret.txt': 'A key.' } });
  await project.run();
  project.git('rm', '--quiet', 'secret.txt');
  project.git('commit', '--quiet', '--amend', '--no-edit');
  expect((await pr(project)).stderr).toContain('would publish its old commits');
});
