// On GitHub a job is a check run, as those of Actions are, or a commit status.
import * as z from 'zod';
import { printable } from '../../text/format.ts';
import { type ForgeApi, ignoreNotFound } from '../api.ts';
import type { FailedJob } from '../forge.ts';
import { latestRuns } from '../latest.ts';

const text = z.string().nullish();
const checkRun = z.object({
  id: z.number(),
  name: z.string(),
  conclusion: text,
  details_url: text,
  output: z.object({ title: text, summary: text, text }),
  check_suite: z.object({ id: z.number() }).nullable(),
  app: z.object({ slug: text }).nullable(),
});
const workflowRun = z.object({
  check_suite_id: z.number().optional(),
  workflow_id: z.number(),
  event: z.string(),
  conclusion: text,
});
const commitStatus = z.object({
  id: z.number(),
  context: z.string(),
  state: z.string(),
  description: text,
  target_url: text,
});

type CheckRun = z.output<typeof checkRun>;

const hasFailed = ({ conclusion }: CheckRun): boolean => conclusion === 'failure' || conclusion === 'timed_out';
const isOfActions = ({ app }: CheckRun): boolean => app?.slug === 'github-actions';

/** It has only the latest status of each context. */
const statusesOf = (api: ForgeApi, commit: string): Promise<z.output<typeof commitStatus>[]> =>
  api.list(`repos/${api.project}/commits/${commit}/status`, commitStatus, 'statuses');

export async function listFailedJobs(api: ForgeApi, commit: string): Promise<FailedJob[]> {
  const checks = await failedCheckRuns(api, commit);
  const statuses = (await statusesOf(api, commit)).filter(({ state }) => state === 'failure' || state === 'error');
  return [
    ...checks.map(({ id, name }) => ({ id: `check-${id}`, name })),
    ...statuses.map(({ id, context }) => ({ id: `status-${id}-${commit}`, name: context })),
  ];
}

async function failedCheckRuns(api: ForgeApi, commit: string): Promise<CheckRun[]> {
  const repo = `repos/${api.project}`;
  // With the default filter, a completed run could hide its rerun that has only started.
  const checks = await api.list(`${repo}/commits/${commit}/check-runs?filter=all`, checkRun, 'check_runs');
  const workflows = checks.filter(isOfActions).some(hasFailed)
    ? await api.list(`${repo}/actions/runs?head_sha=${commit}`, workflowRun, 'workflow_runs')
    : [];
  const bySuite = new Map(workflows.map((workflow) => [workflow.check_suite_id, workflow]));
  // Two workflows may each have a job of one name, and a workflow that is triggered again gets a new suite.
  const latest = latestRuns(checks, ({ app, name, check_suite }) => {
    const workflow = bySuite.get(check_suite?.id);
    return JSON.stringify([app?.slug, workflow?.workflow_id, workflow?.event, name]);
  });
  // A workflow succeeds in spite of a job with `continue-on-error`.
  return latest.filter((check) => hasFailed(check) && bySuite.get(check.check_suite?.id)?.conclusion !== 'success');
}

export async function readLog(api: ForgeApi, job: FailedJob): Promise<string> {
  const [kind, id, commit = ''] = job.id.split('-');
  const joined = (...parts: (string | null | undefined)[]): string => printable(parts.filter(Boolean).join('\n\n'));
  if (kind === 'status') {
    const status = (await statusesOf(api, commit)).find(({ context }) => context === job.name);
    return joined(status?.description, status?.target_url);
  }
  const check = await api.get(`repos/${api.project}/check-runs/${id}`, checkRun);
  // A job of Actions has the id of its check run. Its log expires, and a check run that a step made has none.
  const log =
    isOfActions(check) && (await api.text(`repos/${api.project}/actions/jobs/${id}/logs`).catch(ignoreNotFound));
  const { title, summary, text } = check.output;
  return log ? printable(log) : joined(title, summary, text, check.details_url);
}
