// One task or spawned node: what it was asked, what it said and what it wrote.
import * as z from 'zod';
import type { ClientContext } from '../../lib/client/context.ts';
import { permissionDiff, readDiff } from '../../lib/client/history/diffs.ts';
import { type Log, readLogs } from '../../lib/client/history/logs.ts';
import { requireAddressee, requireEpic, requireTask } from '../../lib/client/lookup.ts';
import { type AttemptRun, attemptRunsIn } from '../../lib/client/status/attempts.ts';
import { permissionDigest } from '../../lib/client/status/cards.ts';
import { cascadeOf, fieldsDigest } from '../../lib/client/task-commands.ts';
import type { CheckScript } from '../../lib/domain/epic/checks.ts';
import { childWorkflowId, mailboxWorkflowId, parseTaskNode } from '../../lib/domain/ids.ts';
import type { Message } from '../../lib/domain/messages.ts';
import type { EpicRecord } from '../../lib/domain/records.ts';
import { TaskGraph } from '../../lib/domain/task/task-graph.ts';
import type { Task } from '../../lib/domain/task/task.ts';
import { FleetError } from '../../lib/errors.ts';
import { type PageReader, patchReader, reader, subject } from './readers.ts';
import { workflowLinks } from './workflow-links.ts';

/** A task, or a spawned node. */
export interface NodePage {
  /** Null without one. */
  spec: string | null;
  scope: string[];
  runs: (AttemptRun & { workflowUrl: string | null })[];
  messages: Message[];
  /** Why it takes no messages, if it does not. */
  closed?: string;
  workflowUrl: string | null;
}

export interface LogEnds {
  logs: Log[];
  isCut: boolean;
}

/** A task as its form shows it. Lists have an entry on each line. */
export interface TaskForm {
  fields: Record<'title' | 'spec' | 'needs' | 'scope' | 'check' | 'mode', string>;
  digest: string;
}

/** What else it touches to revert or drop a task. */
export interface Dependents {
  landed: string[];
  /** The open tasks that could never start without it. */
  blocked: string[];
  digest: string;
}

// More than this makes a browser slow. The page names the command that prints everything.
const LOG_CHARS = 64_000;
const LOG_STEPS = 20;

async function readNodePage({ root, journal }: ClientContext, id: string): Promise<NodePage> {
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

function readLogEnds(context: ClientContext, id: string, attempt: number | undefined): LogEnds {
  const { instanceId } = requireAddressee(context.journal, id);
  const all = readLogs(context, instanceId, { task: parseTaskNode(id)?.task, attempt, lastChars: LOG_CHARS });
  return {
    logs: all.slice(-LOG_STEPS),
    isCut: all.length > LOG_STEPS || all.some(({ text }) => text.startsWith('…')),
  };
}

function taskOf({ journal }: ClientContext, id: string): { epic: EpicRecord; task: Task } {
  const named = parseTaskNode(id);
  if (!named) throw new FleetError(`${id} is not a task.`);
  const epic = requireEpic(journal, named.epic);
  return { epic, task: requireTask(journal, epic, named.task) };
}

function readTaskPatch(context: ClientContext, id: string, attempt: number | undefined): Promise<string> {
  const { epic, task } = taskOf(context, id);
  return readDiff(context, epic.id, task.id, attempt);
}

function readPermissionPatch(context: ClientContext, id: string, digest: string): Promise<string> {
  const { epic, task } = taskOf(context, id);
  if (permissionDigest(task) !== digest) throw new FleetError('This change no longer waits for permission.');
  return permissionDiff(context.root, epic, task);
}

function readTaskForm(context: ClientContext, id: string): TaskForm {
  const { blobs } = context.root;
  const { task } = taskOf(context, id);
  const { title, spec, needs, scope, check, mode } = task;
  return {
    fields: {
      ...{ title, mode, needs: needs.join('\n'), scope: scope.join('\n') },
      spec: spec ? blobs.get(spec) : '',
      check: check ? blobs.json<CheckScript>(check).run : '',
    },
    digest: fieldsDigest(task),
  };
}

function readDependents(context: ClientContext, id: string): Dependents {
  const { epic, task: named } = taskOf(context, id);
  const graph = new TaskGraph(context.journal.list('task', epic.instanceId));
  const task = graph.get(named.id);
  return {
    landed: graph.dependentsOf(task).flatMap((each) => (each.state === 'done' ? each.id : [])),
    ...cascadeOf(graph, task),
  };
}

const attempted = subject.extend({ attempt: z.coerce.number().int().min(1).optional() });

export const NODE_READERS: Record<string, PageReader> = {
  node: reader(subject, (context, { id }) => readNodePage(context, id)),
  logs: reader(attempted, (context, { id, attempt }) => readLogEnds(context, id, attempt)),
  fields: reader(subject, (context, { id }) => readTaskForm(context, id)),
  dependents: reader(subject, (context, { id }) => readDependents(context, id)),
  diff: patchReader(attempted, (context, { id, attempt }) => readTaskPatch(context, id, attempt)),
  'permission-diff': patchReader(subject.extend({ digest: z.string() }), (context, { id, digest }) =>
    readPermissionPatch(context, id, digest),
  ),
};
