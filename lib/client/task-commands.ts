// The commands that change one task of an open epic.
import { LIMITS } from '../config/limits.ts';
import { parseTasks } from '../config/plan.ts';
import type { Acceptance, Command } from '../domain/commands.ts';
import type { EpicRecord } from '../domain/records.ts';
import { TaskGraph } from '../domain/task/task-graph.ts';
import type { Task, TaskDraft } from '../domain/task/task.ts';
import { FleetError } from '../errors.ts';
import { sha256 } from '../root/blobs.ts';
import type { Root } from '../root/root.ts';
import { storeSpecs } from '../root/specs.ts';
import { checkoutOf } from './read-base.ts';
import type { ClientContext } from './context.ts';
import { requireOpenEpic } from './epic-commands.ts';
import { checkProse } from './input-files.ts';
import { requireTask } from './lookup.ts';
import { permissionDigest } from './status/cards.ts';

/** As in a plan file, and checked by the same schema. */
export type TaskFields = Record<string, unknown>;

/** With a `digest`, a request is refused if the change, the task to edit or the cascade is no longer what the user read. */
export type TaskRequest = { task: string; digest?: string } & (
  | { type: 'task_add' | 'task_edit'; fields: TaskFields }
  | { type: 'task_ready' | 'task_allow' | 'task_revert' }
  | { type: 'task_drop'; cascade?: boolean }
  | { type: 'task_deny'; note?: string }
  | { type: 'task_done'; from?: string }
);

/** Names what a person can write of a task, so that their edit never overwrites one that they have not seen. */
export const fieldsDigest = ({ title, spec, needs, scope, check, mode }: Task): string =>
  sha256(JSON.stringify([title, spec, needs, scope, check || null, mode]));

/** The open tasks that could never start without a task, and a digest of all that a cascade from it would drop. */
export function cascadeOf(graph: TaskGraph, task: Task): { blocked: string[]; digest: string } {
  const own = graph.standsFor(task);
  const all = graph.withBlocked(own).map(({ id }) => id);
  return { blocked: all.slice(own.length), digest: sha256(JSON.stringify(all.toSorted())) };
}

/** A refusal is thrown. */
export async function commandTask(context: ClientContext, id: string, request: TaskRequest): Promise<Acceptance> {
  if (request.type === 'task_deny' && request.note !== undefined) checkProse(request.note, 'note', LIMITS.messageBytes);
  const epic = await requireOpenEpic(context, id);
  if (request.type === 'task_revert') requireTask(context.journal, epic, request.task);
  if (request.digest !== undefined) requireAsRead(context, epic, request);
  return (await context.client()).command(epic, await commandFor(context.root, epic, request));
}

/** Adds a task under the first free name of `fix-1`, `fix-2` and so on. @returns That name. */
export async function addFixUp(context: ClientContext, epic: EpicRecord, fields: TaskFields): Promise<string> {
  let number = 1;
  while (context.journal.find('task', epic.instanceId, `fix-${number}`)) number++;
  await commandTask(context, epic.id, { type: 'task_add', task: `fix-${number}`, fields });
  return `fix-${number}`;
}

function requireAsRead({ journal }: ClientContext, epic: EpicRecord, request: TaskRequest): void {
  const { type, digest } = request;
  const task = requireTask(journal, epic, request.task);
  if (type === 'task_drop') {
    const graph = new TaskGraph(journal.list('task', epic.instanceId));
    if (request.cascade && cascadeOf(graph, graph.get(task.id)).digest !== digest)
      throw new FleetError(`The tasks that would go with ${task.id} have changed since you read them.`);
  } else if (type === 'task_edit') {
    if (fieldsDigest(task) !== digest) throw new FleetError(`${task.id} has been changed since you began to edit it.`);
  } else if ((permissionDigest(task) ?? digest) !== digest)
    throw new FleetError(`${task.id} has a newer change than the one that you read.`);
}

async function commandFor(root: Root, epic: EpicRecord, request: TaskRequest): Promise<Command> {
  const { task } = request;
  switch (request.type) {
    case 'task_add':
      return { type: 'task_add', draft: await draftOf(root, epic, task, request.fields) };
    case 'task_edit': {
      const withDefaults = Object.entries(await draftOf(root, epic, task, request.fields));
      const edit = Object.fromEntries(withDefaults.filter(([key]) => key in request.fields));
      // JSON has no undefined, so an empty check is what removes one.
      return { type: 'task_edit', task, edit: request.fields.check === '' ? { ...edit, check: '' } : edit };
    }
    case 'task_drop':
      return { type: 'task_drop', task, cascade: request.cascade };
    case 'task_deny':
      return { type: 'task_deny', task, note: request.note ?? '' };
    case 'task_done':
      if (request.from === undefined) return { type: 'task_done', task };
      await requireCommitted(root, epic, request.from);
      return { type: 'task_land', task, commit: await resolveCommit(root, epic, request.from) };
    default:
      return { type: request.type, task };
  }
}

async function draftOf(root: Root, { policy }: EpicRecord, id: string, fields: TaskFields): Promise<TaskDraft> {
  const tasks = parseTasks([{ id, ...fields }], { agents: policy.agents.map(({ name }) => name) });
  return (await storeSpecs(root.blobs, tasks))[0] as TaskDraft;
}

/** `task checkout` leaves the edits uncommitted. Sent back like that, its branch would finish the task with none of them. */
async function requireCommitted(root: Root, epic: EpicRecord, name: string): Promise<void> {
  const checkout = checkoutOf(root, epic);
  const { git } = checkout;
  const { tip, checkedOutIn } = (await checkout.branch(name)) ?? {};
  if (!tip || !checkedOutIn || !(await git.commitOf(epic.head)) || !(await git.isAncestor(tip, epic.head))) return;
  if (await git.with({}, checkedOutIn).text('status', '--porcelain'))
    throw new FleetError(`${name} has no new commit, and ${checkedOutIn} has uncommitted edits.`, 'Commit them first.');
}

/** The current folder is tried first, because in a linked worktree HEAD means that worktree's. */
async function resolveCommit(root: Root, epic: EpicRecord, revision: string): Promise<string> {
  const { git, path } = checkoutOf(root, epic);
  const here = git.with({}, process.cwd());
  const commit = (await here.commitOf(revision).catch(() => undefined)) ?? (await git.commitOf(revision));
  if (!commit) throw new FleetError(`${revision} is no commit in ${path}.`);
  return commit;
}
