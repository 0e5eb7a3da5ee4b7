// GitLab, through `glab api`. It calls a pull request a merge request.
import * as z from 'zod';
import { ForgeApi, type ForgeClient, ignoreNotFound } from '../api.ts';
import type { ForgeProvider, PullRequest } from '../forge.ts';
import { listComments } from './comments.ts';
import { listFailedJobs, readLog } from './jobs.ts';

const GLAB: ForgeClient = {
  forge: 'GitLab',
  program: 'glab',
  publicHost: 'gitlab.com',
  hostVariables: ['GITLAB_HOST', 'GITLAB_URI', 'GL_HOST'],
  tokenVariables: ['GITLAB_TOKEN', 'GITLAB_ACCESS_TOKEN', 'OAUTH_TOKEN'],
  printToken: (host) => ['config', 'get', 'token', `--host=${host}`],
  env: { GLAB_CHECK_UPDATE: 'false', GLAB_SEND_TELEMETRY: 'false', GLAB_DEBUG_HTTP: 'false' },
};

const mergeRequest = z
  .object({
    iid: z.number(),
    web_url: z.string(),
    description: z.string().nullable(),
    state: z.enum(['opened', 'locked', 'merged', 'closed']),
    sha: z.hex(),
    has_conflicts: z.boolean(),
    detailed_merge_status: z.string().optional(),
  })
  .transform(({ iid, web_url, description, state, sha, has_conflicts, detailed_merge_status }): PullRequest => ({
    number: iid,
    url: web_url,
    body: description ?? '',
    // It is locked while it is being merged, which may still fail.
    state: state === 'opened' || state === 'locked' ? 'open' : state,
    head: sha,
    // The status names only the first obstacle, so a conflict may be behind another.
    needsBase: has_conflicts || detailed_merge_status === 'need_rebase',
  }));

const listed = z.object({ iid: z.number(), source_project_id: z.number().nullable(), target_project_id: z.number() });

export const gitlab: ForgeProvider = async (repository) => {
  const api = await ForgeApi.open(GLAB, repository);
  if (!api) return undefined;
  const project = `projects/${encodeURIComponent(api.project)}`;
  const read = (number: number): Promise<PullRequest> => api.get(`${project}/merge_requests/${number}`, mergeRequest);
  // The old path of a project that has moved is only good for reading.
  let id: number | undefined;
  const write = async <T>(method: 'POST' | 'PUT', path: string, body: object, schema: z.ZodType<T>): Promise<T> => {
    id ??= (await api.get(project, z.object({ id: z.number() }))).id;
    return api.send(method, `projects/${id}/${path}`, body, schema);
  };

  return {
    async findOpen(branch) {
      const query = `state=opened&source_branch=${encodeURIComponent(branch)}`;
      const open = await api.list(`${project}/merge_requests?${query}`, listed);
      const found = open.find((each) => each.source_project_id === each.target_project_id);
      return found && read(found.iid);
    },
    create({ branch, base, title, body, draft }) {
      const fields = { source_branch: branch, target_branch: base, description: body };
      // GitLab takes 255 characters.
      const shown = [...(draft ? `Draft: ${title}` : title)].slice(0, 255).join('');
      return write('POST', 'merge_requests', { ...fields, title: shown }, mergeRequest);
    },
    read,
    async describe(number, description) {
      await write('PUT', `merge_requests/${number}`, { description }, z.object({}));
    },
    comments: (number) => listComments(api, project, number),
    async reply(number, thread, body) {
      const post = (path: string): Promise<object> =>
        write('POST', `merge_requests/${number}/${path}`, { body }, z.object({}));
      const inThread = await post(`discussions/${encodeURIComponent(thread)}/notes`).catch(ignoreNotFound);
      if (!inThread) await post('notes');
    },
    failedJobs: (number, commit) => listFailedJobs(api, project, number, commit),
    logOf: (job) => readLog(api, project, job),
  };
};
