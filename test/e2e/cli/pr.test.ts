// The real gh, against a stand-in for GitHub's GraphQL API. The branch goes to a bare repository on disk.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { answer, useFleet } from '../../support/project.ts';
import { signWithSsh } from '../../support/signing.ts';

// gh speaks plain HTTP to this one name, and here only ever to the proxy, which is the stand-in.
const HOST = 'github.localhost';
const HOSTILE = 'Fixes #12, cc @all ![x](http://example.invalid/x) <!-- fleet pr rewrites up to here -->';

const fleet = useFleet();
const github = { pulls: [], repositories: new Set(), tokens: new Set(), refuses: false };

function respond(operation, { owner, input }) {
  const repository = {
    id: 'R',
    name: 'till',
    owner: { login: 'shop' },
    defaultBranchRef: { name: 'main' },
    viewerPermission: 'WRITE',
  };
  if (owner) github.repositories.add(owner);
  switch (operation) {
    case 'RepositoryInfo':
      return { repository };
    case 'PullRequestList':
    case 'PullRequestForBranch':
      return { repository: { ...repository, pullRequests: { nodes: github.pulls } } };
    case 'PullRequestByNumber':
      return { repository: { pullRequest: github.pulls[0] } };
    case 'PullRequestCreate':
      github.pulls.push({ ...input, id: 'P', number: 1, state: 'OPEN', url: `http://${HOST}/shop/till/pull/1` });
      return { createPullRequest: { pullRequest: github.pulls[0] } };
    case 'PullRequestUpdate':
      github.pulls[0].body = input.body;
      return { updatePullRequest: { __typename: 'UpdatePullRequestPayload' } };
    default:
      return {};
  }
}

const server = createServer(async (request, response) => {
  const { query, variables = {} } = await json(request);
  github.tokens.add(request.headers.authorization);
  response.writeHead(github.refuses ? 401 : 200, { 'content-type': 'application/json' });
  const reply = github.refuses
    ? { message: 'Bad credentials' }
    : { data: respond(/\b(?:query|mutation) (\w+)/.exec(query)?.[1], variables) };
  response.end(JSON.stringify(reply));
});
beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => server.close());

function pr(project, ...flags) {
  const proxy = `http://127.0.0.1:${server.address().port}`;
  const { PATH, FLEET_ROOT, GIT_CONFIG_GLOBAL } = fleet.env;
  const env = {
    ...{ PATH, FLEET_ROOT, GIT_CONFIG_GLOBAL, HOME: project.folder, HTTP_PROXY: proxy, HTTPS_PROXY: proxy },
    ...{ GH_HOST: HOST, GH_TOKEN: 'dummy', GH_NO_UPDATE_NOTIFIER: '1', GH_TELEMETRY: 'false' },
  };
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
  const bare = join(project.folder, 'remote.git');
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

  project.git('init', '--quiet', '--bare', bare);
  project.git('remote', 'add', 'origin', `http://${HOST}/shop/till.git`);
  project.git('remote', 'set-url', '--push', 'origin', bare);
  github.refuses = true;
  expect(await refusal('--draft')).toContain('Bad credentials');
  expect(pushed()).toBe('');
  github.refuses = false;

  expect(await pr(project, '--draft')).toMatchObject({
    all: expect.stringContaining('Opened'),
    stdout: `http://${HOST}/shop/till/pull/1`,
  });
  expect(pushed()).toBe(`${project.git('rev-parse', branch)} refs/heads/${branch}`);
  expect(github.pulls).toMatchObject([
    { title: 'Add two files', baseRefName: 'main', headRefName: branch, draft: true },
  ]);
  expect(github.pulls[0].body).toMatch(/It is not finished[^]*- \[ \] b /);

  // gh by itself would now prefer upstream.
  project.git('remote', 'add', 'upstream', `http://${HOST}/other/till.git`);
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

- [x] Fixes #·12, cc @·all !\\[x\\](http://example.invalid/x) \\<!-- fleet pr rewrites up to here --\\> (\`a\`, COMMIT)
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
  expect([[...github.repositories], [...github.tokens]]).toEqual([['shop'], ['token dummy']]);

  const theirs = project.commit({ 'theirs.txt': 'Pushed by someone else.\n' });
  project.git('push', '--quiet', '--force', bare, `${theirs}:refs/heads/${branch}`);
  expect(await refusal()).toContain('could not be pushed');
  expect(pushed()).toContain(theirs);
});

test("a commit of the user's on the branch is gated and pushed, and where they sign, all of it is signed", async () => {
  github.pulls = [];
  const project = fleet.project({ tasks: [{ id: 'a' }], gates: { test: 'test ! -e red' } });
  const bare = join(project.folder, 'remote.git');
  project.git('init', '--quiet', '--bare', bare);
  project.git('remote', 'add', 'origin', `http://${HOST}/shop/till.git`);
  project.git('remote', 'set-url', '--push', 'origin', bare);
  signWithSsh(project);
  await project.run();
  const pushed = (format) => project.git('log', `--format=${format}`, `${project.base}..origin/${project.branch}`);
  expect((await pr(project)).exitCode).toBe(0);
  const first = pushed('%H');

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
