// A self-hosted GitLab, after its REST API's reference.
import { Hono } from 'hono';
import { groupBy } from '../../../lib/group-by.ts';
import { page, PROJECT, USERS, withoutRetried } from './state.ts';

const HOST = 'source.localhost';
const PROJECT_ID = 7;
const ACCESS_LEVELS = { owner: 50, writer: 30, reader: 20, bot: 40 };
/** Added to a pipeline's id, for that of its child. */
const CHILD = 100_000;

const requestOf = (pull) => ({
  ...{ iid: pull.number, description: pull.body || null, source_branch: pull.branch, sha: pull.head },
  web_url: `https://${HOST}/${PROJECT}/-/merge_requests/${pull.number}`,
  state: pull.state === 'open' ? 'opened' : pull.state,
  source_project_id: pull.fromFork ? PROJECT_ID + 1 : PROJECT_ID,
  target_project_id: PROJECT_ID,
  has_conflicts: !!pull.needsBase && pull.needsBase !== 'behind',
  detailed_merge_status: pull.needsBase ? (pull.needsBase === 'behind' ? 'need_rebase' : 'conflict') : 'mergeable',
});
const noteOf = ({ id, by, body, at, review, path, line, resolved, internal = false }) => ({
  ...{ id, author: { id: USERS.indexOf(by) + 1, username: by }, created_at: at, internal },
  ...(review === 'approve' ? { system: true, body: 'approved this merge request' } : { system: false, body }),
  ...(path && { position: { old_path: path, new_path: path, old_line: null, new_line: line } }),
  ...((path || resolved) && { resolvable: true, resolved }),
});
const discussionId = (thread) => `${thread}`.padStart(40, 'd');
const notFound = (c) => c.json({ message: '404 Not found' }, 404);

function refusal(c, { loginExpired, rateLimit }) {
  if (loginExpired || c.req.header('private-token') !== 'dummy')
    return c.json({ error: 'invalid_token', error_description: 'Token is expired.' }, 401);
  if (!rateLimit) return undefined;
  const reset = {
    'ratelimit-remaining': '0',
    'ratelimit-reset': `${Math.ceil(Date.now() / 1000) + rateLimit.seconds}`,
  };
  return c.text('Retry later', 429, { 'retry-after': `${rateLimit.seconds}`, ...(!rateLimit.secondary && reset) });
}

function routes(state) {
  const app = new Hono().notFound(notFound);
  const project = app.basePath('/api/v4/projects/:project');
  const pullIn = (c) => state.pulls[c.req.param('iid') - 1];
  const userIn = (c) => USERS[c.req.param('user') - 1];
  const post = async (c, replyTo) => {
    const options = { by: 'owner', isReply: true, pull: pullIn(c).number, replyTo };
    return c.json(noteOf(state.comment((await c.req.json()).body, options)), 201);
  };

  project.use(async (c, next) => {
    if (![PROJECT, `${PROJECT_ID}`].includes(c.req.param('project'))) return notFound(c);
    // GitLab reads no JSON that is not declared as such.
    const isRead = c.req.method === 'GET' || c.req.header('content-type')?.startsWith('application/json');
    return isRead ? next() : c.json({ error: 'The provided content-type is not supported.' }, 415);
  });
  project.get('/', (c) => c.json({ id: PROJECT_ID }));
  project.get('/merge_requests', (c) => {
    const { state: wanted, source_branch } = c.req.query();
    return page(
      c,
      state,
      state.pulls.map(requestOf).filter((each) => each.state === wanted && each.source_branch === source_branch),
    );
  });
  project.post('/merge_requests', async (c) => {
    const { source_branch: branch, target_branch: base, title, description: body } = await c.req.json();
    if (!state.tip(branch)) return c.json({ message: { source_branch: ['is invalid'] } }, 400);
    const draft = title.startsWith('Draft: ');
    return c.json(requestOf(state.open({ branch, base, title: title.replace(/^Draft: /, ''), body, draft })), 201);
  });
  project.get('/merge_requests/:iid', (c) => (pullIn(c) ? c.json(requestOf(pullIn(c))) : notFound(c)));
  project.put('/merge_requests/:iid', async (c) =>
    c.json(requestOf(Object.assign(pullIn(c), { body: (await c.req.json()).description }))),
  );

  project.get('/merge_requests/:iid/discussions', (c) => {
    const sent = state.comments.filter(({ pull, unsent }) => pull === pullIn(c).number && !unsent);
    const threads = [...groupBy(sent, ({ thread }) => [thread])];
    return page(
      c,
      state,
      threads.map(([thread, notes]) => ({ id: discussionId(thread), notes: notes.map(noteOf) })),
    );
  });
  project.post('/merge_requests/:iid/discussions/:id/notes', (c) => {
    const first = state.comments.find(({ thread }) => discussionId(thread) === c.req.param('id'));
    return first ? post(c, first) : notFound(c);
  });
  project.post('/merge_requests/:iid/notes', (c) => post(c));
  project.get('/members/all/:user', (c) =>
    userIn(c) in ACCESS_LEVELS ? c.json({ access_level: ACCESS_LEVELS[userIn(c)], state: 'active' }) : notFound(c),
  );
  app.get('/api/v4/users/:user', (c) => c.json({ username: userIn(c), bot: userIn(c) === 'bot' }));

  const fails = (jobs) => jobs.some(({ failed, allowed }) => failed && !allowed);
  const mergeOf = (commit) => [...commit].reverse().join('');
  const pipelines = () =>
    [...groupBy(state.jobs, ({ commit, pipeline = 'request' }) => [`${pipeline} ${commit}`]).values()].map((all) => {
      const [{ id, commit, pipeline = 'request' }] = all;
      const { number, branch } = state.pull;
      const jobs = withoutRetried(all);
      return {
        ...{ id, project_id: PROJECT_ID, status: fails(jobs) ? 'failed' : 'success', jobs },
        sha: pipeline === 'merged' ? mergeOf(commit) : commit,
        source: pipeline === 'branch' ? 'push' : 'merge_request_event',
        ref:
          pipeline === 'branch' ? branch : `refs/merge-requests/${number}/${pipeline === 'merged' ? 'merge' : 'head'}`,
      };
    });
  const jobsOf = (id) =>
    pipelines()
      .find((each) => each.id === id % CHILD)
      .jobs.filter(({ inChild = false, invalid }) => inChild === id > CHILD && !invalid);
  const jobIn = (c) => state.jobs.find(({ id }) => `${id}` === c.req.param('id'));
  project.get('/merge_requests/:iid/pipelines', (c) =>
    page(
      c,
      state,
      pipelines()
        .map(({ jobs, ...rest }) => rest)
        .reverse(),
    ),
  );
  project.get('/repository/commits/:sha', (c) =>
    c.json({ parent_ids: [state.tip(state.pull.base), mergeOf(c.req.param('sha'))] }),
  );
  project.get('/pipelines/:id', (c) => c.json({ web_url: `https://${HOST}/pipeline`, yaml_errors: jobIn(c).log }));
  project.get('/pipelines/:id/jobs', (c) => {
    const jobs = jobsOf(Number(c.req.param('id'))).filter(({ failed }) => failed || c.req.query('scope') !== 'failed');
    return page(
      c,
      state,
      jobs.map(({ id, name, allowed = false }) => ({ id, name, allow_failure: allowed })),
    );
  });
  project.get('/pipelines/:id/bridges', (c) => {
    const id = Number(c.req.param('id'));
    const downstream_pipeline = { id: id + CHILD, project_id: PROJECT_ID };
    const trigger = { id: id + 2 * CHILD, name: 'child', allow_failure: false, downstream_pipeline };
    return page(c, state, id < CHILD && fails(jobsOf(id + CHILD)) ? [trigger] : []);
  });
  project.get('/jobs/:id', (c) => c.json({ web_url: `https://${HOST}/job`, failure_reason: 'script_failure' }));
  project.get('/jobs/:id/trace', (c) =>
    jobIn(c).log ? c.text(`\x1b[0Ksection_start:1767225600:step_script\r\x1b[0K${jobIn(c).log}`) : notFound(c),
  );
  return app;
}

export const gitlab = {
  host: HOST,
  routes,
  refusal,
  listenOn: () => ({ host: '127.0.0.1', port: 0 }),
  settings: ({ port }) => ({
    'glab/config.yml': {
      ...{ check_update: false, telemetry: false, host: HOST },
      hosts: { [HOST]: { token: 'dummy', api_protocol: 'http', api_host: `127.0.0.1:${port}` } },
    },
  }),
};
