// GitHub, through `gh api`. The `gh pr` commands of older versions ask for fields that GitHub has removed.
import * as z from 'zod';
import { ForgeApi, type ForgeClient, ignoreNotFound } from '../api.ts';
import type { ForgeProvider, PullRequest } from '../forge.ts';
import { listComments } from './comments.ts';
import { listFailedJobs, readLog } from './jobs.ts';

const GH: ForgeClient = {
  forge: 'GitHub',
  program: 'gh',
  publicHost: 'github.com',
  hostVariables: ['GH_HOST'],
  tokenVariables: ['GH_TOKEN', 'GITHUB_TOKEN', 'GH_ENTERPRISE_TOKEN', 'GITHUB_ENTERPRISE_TOKEN'],
  printToken: (host) => ['auth', 'token', `--hostname=${host}`],
  env: { GH_PROMPT_DISABLED: '1', GH_NO_UPDATE_NOTIFIER: '1', GH_FORCE_TTY: '', GH_DEBUG: '0' },
};

const pullRequest = z
  .object({
    number: z.number(),
    html_url: z.string(),
    body: z.string().nullable(),
    state: z.enum(['open', 'closed']),
    merged: z.boolean(),
    head: z.object({ sha: z.hex() }),
    mergeable_state: z.string(),
  })
  .transform(({ number, html_url, body, state, merged, head, mergeable_state }): PullRequest => ({
    number,
    url: html_url,
    body: body ?? '',
    state: merged ? 'merged' : state,
    head: head.sha,
    needsBase: mergeable_state === 'dirty' || mergeable_state === 'behind',
  }));

const listed = z.object({
  number: z.number(),
  head: z.object({ repo: z.object({ full_name: z.string() }).nullable() }),
});

export const github: ForgeProvider = async (repository) => {
  const api = await ForgeApi.open(GH, repository);
  if (!api) return undefined;
  const repo = `repos/${api.project}`;
  const read = (number: number): Promise<PullRequest> => api.get(`${repo}/pulls/${number}`, pullRequest);
  // The old name of a repository that has moved is only good for reading.
  let name: string | undefined;
  const currentName = async (): Promise<string> =>
    (name ??= (await api.get(repo, z.object({ full_name: z.string() }))).full_name);
  const write = async <T>(method: 'POST' | 'PATCH', path: string, body: object, schema: z.ZodType<T>): Promise<T> =>
    api.send(method, `repos/${await currentName()}/${path}`, body, schema);

  return {
    async findOpen(branch) {
      const own = await currentName();
      const head = encodeURIComponent(`${own.split('/')[0]}:${branch}`);
      const open = await api.list(`${repo}/pulls?state=open&head=${head}`, listed);
      const found = open.find((each) => each.head.repo?.full_name === own);
      return found && read(found.number);
    },
    create: ({ branch, ...rest }) => write('POST', 'pulls', { head: branch, ...rest }, pullRequest),
    read,
    async describe(number, body) {
      await write('PATCH', `pulls/${number}`, { body }, z.object({}));
    },
    comments: (number) => listComments(api, number),
    async reply(number, thread, body) {
      const post = (path: string): Promise<object> => write('POST', path, { body }, z.object({}));
      const first = /^line-(\d+)$/.exec(thread)?.[1];
      const inThread = first && (await post(`pulls/${number}/comments/${first}/replies`).catch(ignoreNotFound));
      if (!inThread) await post(`issues/${number}/comments`);
    },
    failedJobs: (_number, commit) => listFailedJobs(api, commit),
    logOf: (job) => readLog(api, job),
  };
};
