// A GitHub Enterprise server, after GitHub's OpenAPI description and GraphQL schema.
import { join } from 'node:path';
import { Hono } from 'hono';
import { page, PROJECT, withoutRetried } from './state.ts';

const HOST = 'code.localhost';
const PERMISSIONS = { owner: 'admin', writer: 'write', reader: 'read' };
const REVIEW_STATES = { changes: 'CHANGES_REQUESTED', comment: 'COMMENTED', approve: 'APPROVED' };

const userOf = (by) => (by === 'bot' ? { login: 'helper[bot]', type: 'Bot' } : { login: by, type: 'User' });
const written = ({ id, by, body }) => ({
  ...{ id, body, user: userOf(by) },
  author_association: by in PERMISSIONS ? 'MEMBER' : 'NONE',
});
const pullOf = (pull) => ({
  ...{ number: pull.number, title: pull.title, body: pull.body || null, draft: pull.draft },
  html_url: `https://${HOST}/${PROJECT}/pull/${pull.number}`,
  state: pull.state === 'open' ? 'open' : 'closed',
  head: { ref: pull.branch, sha: pull.head, repo: { full_name: pull.fromFork ? 'shop/fork' : PROJECT } },
});
const fullPullOf = (pull) => ({
  ...pullOf(pull),
  merged: pull.state === 'merged',
  mergeable_state: pull.needsBase ? (pull.needsBase === 'behind' ? 'behind' : 'dirty') : 'clean',
});
const notFound = (c) => c.json({ message: 'Not Found' }, 404);

function refusal(c, { loginExpired, rateLimit }) {
  if (loginExpired || c.req.header('authorization') !== 'token dummy')
    return c.json({ message: 'Bad credentials' }, 401);
  c.header('x-ratelimit-remaining', rateLimit && !rateLimit.secondary ? '0' : '4000');
  c.header('x-ratelimit-reset', String(Math.ceil(Date.now() / 1000) + (rateLimit?.seconds ?? 3600)));
  if (!rateLimit || (rateLimit.graphqlOnly && c.req.path !== '/api/graphql')) return undefined;
  if (rateLimit.secondary)
    return c.json({ message: 'You have exceeded a secondary rate limit.' }, 403, {
      'retry-after': `${rateLimit.seconds}`,
    });
  const message = 'API rate limit exceeded for user ID 1.';
  return c.req.path === '/api/graphql'
    ? c.json({ errors: [{ type: 'RATE_LIMITED', message }] })
    : c.json({ message }, 403);
}

function routes(state) {
  const app = new Hono().notFound(notFound);
  const repo = app.basePath(`/api/v3/repos/${PROJECT}`);
  const pullIn = (c) => state.pulls[c.req.param('number') - 1];
  const commentsOn = (number) => state.comments.filter(({ pull }) => pull === Number(number));
  const listOf = (c, wanted, show) => page(c, state, commentsOn(c.req.param('number')).filter(wanted).map(show));
  const post = async (c, replyTo) => {
    const options = { by: 'owner', isReply: true, pull: pullIn(c).number, replyTo };
    return c.json(written(state.comment((await c.req.json()).body, options)), 201);
  };

  repo.get('/', (c) => c.json({ full_name: PROJECT }));
  repo.get('/pulls', (c) => {
    const { state: wanted, head } = c.req.query();
    return page(
      c,
      state,
      state.pulls.filter((pull) => pull.state === wanted && head === `shop:${pull.branch}`).map(pullOf),
    );
  });
  repo.post('/pulls', async (c) => {
    const { head: branch, base, title, body, draft } = await c.req.json();
    if (!state.tip(branch))
      return c.json({ message: 'Validation Failed', errors: [{ field: 'head', code: 'invalid' }] }, 422);
    return c.json(fullPullOf(state.open({ branch, base, title, body, draft })), 201);
  });
  repo.get('/pulls/:number', (c) => (pullIn(c) ? c.json(fullPullOf(pullIn(c))) : notFound(c)));
  repo.patch('/pulls/:number', async (c) =>
    c.json(fullPullOf(Object.assign(pullIn(c), { body: (await c.req.json()).body }))),
  );

  repo.get('/issues/:number/comments', (c) =>
    listOf(
      c,
      ({ path, review, unsent }) => !path && !review && !unsent,
      (each) => ({ ...written(each), created_at: each.at }),
    ),
  );
  repo.post('/issues/:number/comments', (c) => post(c));
  // Each comment on a line belongs to a review, which here has the same id and no text.
  repo.get('/pulls/:number/reviews', (c) =>
    listOf(
      c,
      ({ path, review }) => path || review,
      (each) => ({
        ...written({ ...each, body: each.path ? '' : each.body }),
        ...(each.unsent
          ? { state: 'PENDING' }
          : { state: REVIEW_STATES[each.review ?? 'comment'], submitted_at: each.at }),
      }),
    ),
  );
  repo.get('/pulls/:number/comments', (c) =>
    listOf(
      c,
      ({ path }) => path,
      (each) => ({
        ...{ ...written(each), created_at: each.at, pull_request_review_id: each.id },
        ...{ path: each.path, line: each.line, original_line: each.line },
        in_reply_to_id: each.thread === each.id ? undefined : each.thread,
      }),
    ),
  );
  repo.post('/pulls/:number/comments/:id/replies', (c) => {
    const first = state.comments.find(({ id, thread, path }) => path && id === thread && `${id}` === c.req.param('id'));
    return first ? post(c, first) : notFound(c);
  });
  repo.get('/collaborators/:login/permission', (c) =>
    c.json({ permission: PERMISSIONS[c.req.param('login')] ?? 'none' }),
  );
  app.post('/api/graphql', async (c) => {
    const { number, after } = (await c.req.json()).variables;
    const firsts = commentsOn(number).filter(({ id, thread, path }) => path && id === thread);
    const end = Number(after) + state.pageSize;
    const nodes = firsts
      .slice(Number(after), end)
      .map(({ id, resolved }) => ({ isResolved: resolved, comments: { nodes: [{ fullDatabaseId: `${id}` }] } }));
    const pageInfo = { hasNextPage: end < firsts.length, endCursor: `${end}` };
    return c.json({ data: { repository: { pullRequest: { reviewThreads: { nodes, pageInfo } } } } });
  });

  const jobsOn = (commit, ...kinds) =>
    state.jobs.filter((job) => job.commit === commit && kinds.includes(job.kind ?? 'actions'));
  const jobIn = (c) => state.jobs.find(({ id }) => `${id}` === c.req.param('id'));
  // A workflow's run on a commit is one suite.
  const suiteOf = ({ commit, workflow, kind }) =>
    state.jobs.find((job) => job.commit === commit && job.workflow === workflow && job.kind === kind).id;
  const checkRunOf = (job) => ({
    ...{ id: job.id, name: job.name, status: 'completed', details_url: null, check_suite: { id: suiteOf(job) } },
    conclusion: job.failed ? (job.kind === 'check' && job.allowed ? 'neutral' : 'failure') : 'success',
    app: { slug: job.kind === 'check' ? 'checker' : 'github-actions' },
    output: { title: null, summary: job.kind === 'check' ? job.log : null, text: null },
  });
  repo.get('/commits/:commit/check-runs', (c) =>
    page(c, state, jobsOn(c.req.param('commit'), 'actions', 'check').map(checkRunOf).reverse(), 'check_runs'),
  );
  repo.get('/check-runs/:id', (c) => c.json(checkRunOf(jobIn(c))));
  repo.get('/actions/runs', (c) => {
    const jobs = jobsOn(c.req.query('head_sha'), 'actions');
    const runs = [...new Set(jobs.map(suiteOf))].map((suite) => {
      const fails = withoutRetried(jobs.filter((job) => suiteOf(job) === suite)).some(
        (job) => job.failed && !job.allowed,
      );
      return {
        check_suite_id: suite,
        workflow_id: suite,
        event: 'pull_request',
        conclusion: fails ? 'failure' : 'success',
      };
    });
    return page(c, state, runs, 'workflow_runs');
  });
  repo.get('/actions/jobs/:id/logs', (c) =>
    jobIn(c).log ? c.redirect(`https://${HOST}/logs/${c.req.param('id')}`) : c.json({ message: 'Gone' }, 410),
  );
  app.get('/logs/:id', (c) => c.text(jobIn(c).log));
  repo.get('/commits/:commit/status', (c) => {
    const statuses = withoutRetried(jobsOn(c.req.param('commit'), 'status')).map(({ id, name, failed, log }) => ({
      ...{ id, context: name, state: failed ? 'failure' : 'success', description: log, target_url: null },
    }));
    return page(c, state, statuses, 'statuses');
  });
  return app;
}

export const github = {
  host: HOST,
  routes,
  refusal,
  // gh sends all its requests to this socket, whatever their host, and without TLS.
  listenOn: (folder) => ({ path: join(folder, 'api.sock') }),
  settings: (socket) => ({
    'gh/config.yml': { version: '1', http_unix_socket: socket },
    'gh/hosts.yml': { [HOST]: { user: 'owner', oauth_token: 'dummy' } },
  }),
};
