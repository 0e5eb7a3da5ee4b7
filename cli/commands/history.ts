// What agents and gates have produced. It is read from the root's files, with no supervisor.
import { readDiff } from '../../lib/client/history/diffs.ts';
import { readLogs } from '../../lib/client/history/logs.ts';
import { findNode, requireEpic, selectTask } from '../../lib/client/lookup.ts';
import { visible } from '../../lib/text/format.ts';
import type { CliContext } from '../context.ts';
import { inform, paint, print, printJson } from '../output.ts';

interface HistoryOptions {
  attempt?: number;
  prompts?: boolean;
}

export function logs(
  context: CliContext,
  id: string,
  taskId: string | undefined,
  { attempt, prompts }: HistoryOptions,
): void {
  const { journal } = context;
  const node = taskId === undefined ? findNode(journal, id) : undefined;
  const { instanceId } = node ?? requireEpic(journal, id);
  selectTask(journal, id, taskId, attempt);
  const found = readLogs(context, instanceId, { task: taskId, attempt, prompts });
  if (found.length === 0) inform('Nothing has been logged yet.');
  context.report(found, (shown) =>
    shown.map(({ step, text }) => `${paint.bold(`── ${step}`)}\n${text.trimEnd()}`).join('\n\n'),
  );
}

export async function diff(
  context: CliContext,
  id: string,
  taskId: string | undefined,
  { attempt }: HistoryOptions,
): Promise<void> {
  const patch = await readDiff(context, id, taskId, attempt);
  if (patch === '') inform('Nothing has changed.');
  // Anywhere but on a terminal the patch stays exact, so that `git apply` can take it.
  if (context.json) printJson({ diff: patch });
  else print(process.stdout.isTTY ? colourPatch(visible(patch)) : patch);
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
