// A commit's jobs are in a pipeline of its branch, of the merge request, or of the result of merging it.
import * as z from 'zod';
import { printable } from '../../text/format.ts';
import { type ForgeApi, ignoreNotFound } from '../api.ts';
import type { FailedJob } from '../forge.ts';
import { latestRuns } from '../latest.ts';

const pipeline = z.object({
  id: z.number(),
  project_id: z.number(),
  sha: z.string(),
  ref: z.string(),
  source: z.string(),
  status: z.string(),
});
const job = z.object({ id: z.number(), name: z.string(), allow_failure: z.boolean() });
const trigger = job.extend({ downstream_pipeline: pipeline.pick({ id: true, project_id: true }).nullish() });
const explained = z.object({
  web_url: z.string(),
  failure_reason: z.string().nullish(),
  yaml_errors: z.string().nullish(),
});

/** The marks around a part of a log that GitLab's page folds. */
const SECTION_MARK = /section_(?:start|end):\d+:[^\r\n]*\r/g;

export async function listFailedJobs(
  api: ForgeApi,
  project: string,
  number: number,
  commit: string,
): Promise<FailedJob[]> {
  const all = await api.list(`${project}/merge_requests/${number}/pipelines`, pipeline);
  const own = all.filter(({ sha }) => sha === commit);
  // This runs on a merge commit of GitLab's, whose second parent is the branch's head.
  const [merged] = latestRuns(
    all.filter(({ ref }) => ref === `refs/merge-requests/${number}/merge`),
    ({ ref }) => ref,
  );
  if (merged) {
    const parents = z.object({ parent_ids: z.array(z.string()) });
    const found = await api.get(`${project}/repository/commits/${merged.sha}`, parents).catch(ignoreNotFound);
    if (found?.parent_ids[1] === commit) own.push(merged);
  }
  const failed: FailedJob[] = [];
  for (const each of latestRuns(own, ({ source }) => source).filter(({ status }) => status !== 'success')) {
    const jobs = await failedIn(api, project, each);
    // Its settings are invalid, or what failed ran in another project or outside GitLab.
    if (jobs.length === 0 && each.status === 'failed') jobs.push({ id: `pipeline-${each.id}`, name: 'pipeline' });
    failed.push(...jobs);
  }
  return failed;
}

/** With those of its child pipelines. Both lists leave out a job that has been retried. */
async function failedIn(
  api: ForgeApi,
  project: string,
  { id, project_id }: { id: number; project_id: number },
): Promise<FailedJob[]> {
  const jobs = await api.list(`${project}/pipelines/${id}/jobs?scope=failed`, job);
  const failed = jobs.filter((each) => !each.allow_failure).map(({ id, name }) => ({ id: `job-${id}`, name }));
  const triggers = await api.list(`${project}/pipelines/${id}/bridges?scope=failed`, trigger);
  for (const { allow_failure, downstream_pipeline: child } of triggers)
    if (!allow_failure && child?.project_id === project_id) failed.push(...(await failedIn(api, project, child)));
  return failed;
}

export async function readLog(api: ForgeApi, project: string, failed: FailedJob): Promise<string> {
  const [kind, id] = failed.id.split('-');
  const path = `${project}/${kind}s/${id}`;
  const log = kind === 'job' && (await api.text(`${path}/trace`).catch(ignoreNotFound));
  if (log) return printable(log.replace(SECTION_MARK, ''));
  const { failure_reason, yaml_errors, web_url } = await api.get(path, explained);
  return printable([failure_reason, yaml_errors, web_url].filter(Boolean).join('\n\n'));
}
