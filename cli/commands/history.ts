// What agents and gates have produced. It is read from the root's files, with no supervisor.
import { readDiff } from '../../lib/client/history/diffs.ts';
import { findLogs, type LogSource, piecesOf, readLogs } from '../../lib/client/history/logs.ts';
import { findNode, requireEpic, selectTask } from '../../lib/client/lookup.ts';
import { printable, visible } from '../../lib/text/format.ts';
import type { CliContext } from '../context.ts';
import { inform, paint, print, printJson, printPieces } from '../output.ts';

interface HistoryOptions {
  attempt?: number;
  prompts?: boolean;
}

export async function logs(
  context: CliContext,
  id: string,
  taskId: string | undefined,
  { attempt, prompts }: HistoryOptions,
): Promise<void> {
  const { journal } = context;
  const node = taskId === undefined ? findNode(journal, id) : undefined;
  const { instanceId } = node ?? requireEpic(journal, id);
  selectTask(journal, id, taskId, attempt);
  const choice = { task: taskId, attempt, prompts };
  const found = findLogs(context, instanceId, choice);
  if (found.length === 0) inform('Nothing has been logged yet.');
  if (context.json) printJson(readLogs(context, instanceId, choice));
  else await printPieces(describeLogs(found));
}

/** Each log under its name, without the blank space at its end. No escape sequence spans two lines, and so two pieces. */
function* describeLogs(logs: LogSource[]): Generator<string> {
  for (const [index, log] of logs.entries()) {
    yield `${paint.bold(`── ${printable(log.step)}`)}\n`;
    let [blank, isEmpty] = ['', true];
    for (const piece of piecesOf(log)) {
      const text = printable(piece);
      const kept = text.trimEnd();
      if (kept) yield blank + kept;
      blank = (kept ? '' : blank) + text.slice(kept.length);
      isEmpty &&= !kept;
    }
    yield index < logs.length - 1 ? '\n\n' : isEmpty ? '' : '\n';
  }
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
