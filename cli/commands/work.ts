// What agents and gates have produced. It is read from the root's files, with no supervisor.
import { FleetError } from '../../lib/errors.ts';
import { visible } from '../../lib/text/format.ts';
import type { Context } from '../context.ts';
import { findNode, requireEpic, requireTask } from '../../lib/client/lookup.ts';
import { inform, paint, print, printJson } from '../output.ts';
import { epicDiff, taskDiff } from '../../lib/client/history/diffs.ts';
import { readLogs } from '../../lib/client/history/logs.ts';

interface Selection {
  attempt?: number;
  prompts?: boolean;
}

export function logs(context: Context, id: string, taskId: string | undefined, { attempt, prompts }: Selection): void {
  const { journal } = context;
  const node = taskId === undefined ? findNode(journal, id) : undefined;
  const { instanceId } = node ?? requireEpic(journal, id);
  const task = taskId === undefined ? undefined : requireTask(journal, requireEpic(journal, id), taskId);
  checkAttempt(task, attempt);
  const found = readLogs(context, instanceId, { task: taskId, attempt, prompts });
  if (found.length === 0) inform('Nothing has been logged yet.');
  context.report(found, (shown) =>
    shown.map(({ step, text }) => `${paint.bold(`── ${step}`)}\n${text.trimEnd()}`).join('\n\n'),
  );
}

export async function diff(
  context: Context,
  id: string,
  taskId: string | undefined,
  { attempt }: Selection,
): Promise<void> {
  const { journal, root } = context;
  const epic = requireEpic(journal, id);
  const task = taskId === undefined ? undefined : requireTask(journal, epic, taskId);
  checkAttempt(task, attempt);
  const patch = await (task ? taskDiff(root, epic, task, attempt) : epicDiff(root, epic));
  if (patch === '') inform('Nothing has changed.');
  // Anywhere but on a terminal the patch stays exact, so that `git apply` can take it.
  if (context.json) printJson({ diff: patch });
  else print(process.stdout.isTTY ? colourPatch(visible(patch)) : patch);
}

function checkAttempt(task: { id: string; attempts: number } | undefined, attempt: number | undefined): void {
  if (attempt === undefined) return;
  if (!task) throw new FleetError('--attempt needs a task.');
  if (attempt > task.attempts)
    throw new FleetError(`${task.id} has no attempt ${attempt}; it has had ${task.attempts}.`);
}

function colourPatch(patch: string): string {
  const colours: Record<string, (line: string) => string> = {
    '+': paint.green,
    '-': paint.red,
    '@': paint.cyan,
    d: paint.bold,
  };
  return patch.replace(/^[-+@d].*/gm, (line) => colours[line.charAt(0)]?.(line) ?? line);
}
