import type { Command } from 'commander';
import { readProse } from '../../lib/client/input-files.ts';
import { requireEpic } from '../../lib/client/lookup.ts';
import { viewEpic } from '../../lib/client/status/epic-view.ts';
import { checkOutTask } from '../../lib/client/task-checkout.ts';
import { commandTask, type TaskFields, type TaskRequest } from '../../lib/client/task-commands.ts';
import { FleetError } from '../../lib/errors.ts';
import type { CliContext } from '../context.ts';
import { inform } from '../output.ts';

/** The options that are not spelled like the field that they set. */
interface FieldOptions {
  specFile?: string;
  mayTouch?: string[];
  maxFiles?: string;
  clear?: string[];
}

export async function add(context: CliContext, epic: string, task: string, options: FieldOptions): Promise<void> {
  await send(context, epic, { type: 'task_add', task, fields: await fieldsOf(options) });
}

export async function edit(context: CliContext, epic: string, task: string, options: FieldOptions): Promise<void> {
  const fields = await fieldsOf(options);
  if (Object.keys(fields).length === 0)
    throw new FleetError('No field to change was given.', 'See the fields: fleet task edit --help');
  await send(context, epic, { type: 'task_edit', task, fields });
}

export async function checkout(context: CliContext, epic: string, task: string, folder: string): Promise<void> {
  context.report(await checkOutTask(context, epic, task, folder), ({ path, branch, hasEdits, next }) =>
    [
      `${task} is yours, in ${path} on the branch ${branch}. ${hasEdits ? "Its agent's edits are staged there." : 'No agent has edited anything.'}`,
      `Commit, then: ${next}`,
    ].join('\n'),
  );
}

/** Runs ready, drop, done, revert, allow and deny. The command's name gives the type of its request. */
export function steer(
  context: CliContext,
  epic: string,
  task: string,
  options: object,
  command: Command,
): Promise<void> {
  return send(context, epic, { ...options, type: `task_${command.name()}`, task } as TaskRequest);
}

async function send(context: CliContext, epic: string, request: TaskRequest): Promise<void> {
  inform((await commandTask(context, epic, request)).note);
  const view = viewEpic(context, requireEpic(context.journal, epic)).tasks.find(({ id }) => id === request.task);
  context.report(view ?? { id: request.task }, (shown) => ('state' in shown ? `${shown.id} is ${shown.state}.` : ''));
}

async function fieldsOf({ specFile, mayTouch, maxFiles, clear = [], ...same }: FieldOptions): Promise<TaskFields> {
  const cleared = clear.map((field): [string, unknown] => [field.replace('-', '_'), field === 'check' ? '' : []]);
  const fromFile = specFile && { spec: await readProse(specFile, 'spec') };
  const given = Object.entries({ ...same, may_touch: mayTouch, max_files: maxFiles, ...fromFile });
  return Object.fromEntries([...cleared, ...given.filter(([, value]) => value !== undefined)]);
}
