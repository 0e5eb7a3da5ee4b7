// What agents and gates have printed. It is read from the root's files, with no supervisor.
import { findLogs, type LogSource, piecesOf, readLog } from '../../lib/client/history/logs.ts';
import { findNode, requireEpic, selectTask } from '../../lib/client/lookup.ts';
import { printable } from '../../lib/text/format.ts';
import type { CliContext } from '../context.ts';
import { inform, paint, printJson, printPieces } from '../output.ts';

export async function logs(
  context: CliContext,
  id: string,
  taskId: string | undefined,
  { attempt, prompts }: { attempt?: number; prompts?: boolean },
): Promise<void> {
  const { journal } = context;
  const node = taskId === undefined ? findNode(journal, id) : undefined;
  const { instanceId } = node ?? requireEpic(journal, id);
  selectTask(journal, id, taskId, attempt);
  const found = findLogs(context, instanceId, { task: taskId, attempt, prompts });
  if (found.length === 0) inform('Nothing has been logged yet.');
  if (context.json) printJson(found.map((log) => readLog(log)));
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
