import type { Command, TaskCommand } from '../../lib/domain/commands.ts';
import { FleetError } from '../../lib/errors.ts';
import { LIMITS } from '../../lib/config/limits.ts';
import { parseTasks } from '../../lib/config/plan.ts';
import type { EpicRecord } from '../../lib/domain/records.ts';
import type { TaskDraft } from '../../lib/domain/task/task.ts';
import { storeSpecs } from '../../lib/root/specs.ts';
import { checkoutOf } from '../../lib/client/base-branch.ts';
import type { Context } from '../context.ts';
import { checkProse, readProse } from '../../lib/client/input-files.ts';
import { requireOpenEpic } from '../../lib/client/fleet-client.ts';
import { inform } from '../output.ts';
import { viewEpic } from '../../lib/client/status/epic-view.ts';

/** A task's fields as flags. They are checked by the same schema as a plan's. */
interface Flags {
  specFile?: string;
  mayTouch?: string[];
  maxFiles?: string;
  clear?: string[];
}

type TaskEdit = Extract<TaskCommand, { type: 'task_edit' }>['edit'];

export function add(context: Context, epic: string, task: string, flags: Flags): Promise<void> {
  return change(context, epic, task, async (record) => ({
    type: 'task_add',
    draft: await draftOf(context, record, task, await fieldsOf(flags)),
  }));
}

export async function edit(context: Context, epic: string, task: string, flags: Flags): Promise<void> {
  const fields = await fieldsOf(flags);
  if (Object.keys(fields).length === 0)
    throw new FleetError('No field to change was given.', 'See the fields: fleet task edit --help');
  return change(context, epic, task, async (record) => {
    const draft = await draftOf(context, record, task, fields);
    return {
      type: 'task_edit',
      task,
      edit: Object.fromEntries(Object.entries(draft).filter(([key]) => key in fields)) satisfies TaskEdit,
    };
  });
}

export const ready = (context: Context, epic: string, task: string): Promise<void> =>
  change(context, epic, task, () => ({ type: 'task_ready', task }));
export const drop = (context: Context, epic: string, task: string): Promise<void> =>
  change(context, epic, task, () => ({ type: 'task_drop', task }));

export const allow = (context: Context, epic: string, task: string): Promise<void> =>
  change(context, epic, task, () => ({ type: 'task_allow', task }));

export function deny(context: Context, epic: string, task: string, { note }: { note?: string }): Promise<void> {
  if (note !== undefined) checkProse(note, 'note', LIMITS.messageBytes);
  return change(context, epic, task, () => ({ type: 'task_deny', task, note: note ?? '' }));
}

export function done(context: Context, epic: string, task: string, { from }: { from?: string }): Promise<void> {
  return change(context, epic, task, async (record) => {
    if (from === undefined) return { type: 'task_done', task };
    // In a linked worktree, HEAD means that worktree's.
    const { git, path } = checkoutOf(context.root, record);
    const commit =
      (await git
        .with({}, process.cwd())
        .commitOf(from)
        .catch(() => undefined)) ?? (await git.commitOf(from));
    if (!commit) throw new FleetError(`${from} is no commit in ${path}.`);
    return { type: 'task_land', task, commit };
  });
}

async function fieldsOf({
  specFile,
  mayTouch,
  maxFiles,
  clear = [],
  ...same
}: Flags): Promise<Record<string, unknown>> {
  const cleared = clear.map((field): [string, unknown] => [field.replace('-', '_'), []]);
  const renamed = {
    may_touch: mayTouch,
    max_files: maxFiles,
    ...(specFile && { spec: await readProse(specFile, 'spec') }),
  };
  return Object.fromEntries([
    ...cleared,
    ...Object.entries({ ...same, ...renamed }).filter(([, value]) => value !== undefined),
  ]);
}

async function draftOf(
  { root }: Context,
  { policy }: EpicRecord,
  id: string,
  fields: Record<string, unknown>,
): Promise<TaskDraft> {
  const tasks = parseTasks([{ id, ...fields }], { agents: policy.agents.map(({ name }) => name) });
  return (await storeSpecs(root.blobs, tasks))[0] as TaskDraft;
}

async function change(
  context: Context,
  id: string,
  task: string,
  commandFor: (epic: EpicRecord) => Command | Promise<Command>,
): Promise<void> {
  const { line, epic } = await requireOpenEpic(context, id);
  inform((await line.command(epic, await commandFor(epic))).note);
  const view = viewEpic(context, epic).tasks.find((each) => each.id === task);
  context.report(view ?? { id: task }, (shown) => ('state' in shown ? `${task} is ${shown.state}.` : ''));
}
