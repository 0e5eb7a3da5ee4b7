// One task or spawned node: what it was asked, what it said and what it wrote.
import { z } from 'zod';
import type { ClientContext } from '../../lib/client/context.ts';
import { readDiff } from '../../lib/client/history/diffs.ts';
import { type Log, readLogs } from '../../lib/client/history/logs.ts';
import { requireAddressee } from '../../lib/client/lookup.ts';
import { attemptRunsIn } from '../../lib/client/status/attempts.ts';
import { childWorkflowId, mailboxWorkflowId, parseTaskNode } from '../../lib/domain/ids.ts';
import { FleetError } from '../../lib/errors.ts';
import { tail, visible } from '../../lib/text/format.ts';
import type { NodePage, Patch } from './api.ts';
import { workflowLinks } from './workflow-links.ts';

// More than this makes a browser slow. The page names the commands that print everything.
const LOG_CHARS = 64_000;
const LOG_STEPS = 20;
const PATCH_CHARS = 300_000;

export async function readNodePage({ root, journal }: ClientContext, id: string): Promise<NodePage> {
  const { instanceId, closed } = requireAddressee(journal, id);
  const linkTo = await workflowLinks(root);
  const named = parseTaskNode(id);
  const task = named && journal.find('task', instanceId, named.task);
  const runs = attemptRunsIn(named ? journal.events(instanceId) : []).flatMap((run) => {
    if (run.task !== named?.task) return [];
    const child = `${run.task}/${run.attempt}${run.part > 1 ? `.${run.part}` : ''}`;
    return { ...run, workflowUrl: linkTo(childWorkflowId(root.identity.id, named.epic, child)) };
  });
  return {
    spec: task?.spec ? root.blobs.get(task.spec) : null,
    scope: task?.scope ?? [],
    runs,
    messages: journal.list('message', instanceId).filter(({ node }) => node === id),
    closed,
    workflowUrl: runs.at(-1)?.workflowUrl ?? linkTo(mailboxWorkflowId(root.identity.id, id)),
  };
}

export function readLogEnds(context: ClientContext, id: string, attempt: number | undefined): Log[] {
  const { instanceId } = requireAddressee(context.journal, id);
  return readLogs(context, instanceId, { task: parseTaskNode(id)?.task, attempt })
    .slice(-LOG_STEPS)
    .map(({ step, text }) => ({ step, text: tail(text, LOG_CHARS) }));
}

export async function readPatch(context: ClientContext, id: string, attempt: number | undefined): Promise<Patch> {
  const named = parseTaskNode(id);
  if (!named) throw new FleetError(`${id} is not a task.`);
  const patch = await readDiff(context, named.epic, named.task, attempt);
  return { text: visible(patch.slice(0, PATCH_CHARS)), cut: patch.length > PATCH_CHARS };
}

const subjectSchema = z.object({ id: z.string(), attempt: z.coerce.number().int().min(1).optional() });

type ChangeReader = (context: ClientContext, query: Record<string, string>) => unknown;

const reader =
  <Query>(schema: z.ZodType<Query>, read: (context: ClientContext, query: Query) => unknown): ChangeReader =>
  (context, query) =>
    read(context, schema.parse(query));

/** By their names in the URL. */
export const CHANGE_READERS: Record<string, ChangeReader> = {
  node: reader(subjectSchema, (context, { id }) => readNodePage(context, id)),
  logs: reader(subjectSchema, (context, { id, attempt }) => readLogEnds(context, id, attempt)),
  diff: reader(subjectSchema, (context, { id, attempt }) => readPatch(context, id, attempt)),
};
