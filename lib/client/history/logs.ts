import { closeSync, existsSync, openSync, readdirSync, readFileSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Recorded } from '../../domain/events.ts';
import { attemptFolder } from '../../domain/job.ts';
import { tail } from '../../text/format.ts';
import type { ClientContext } from '../context.ts';

export interface Log {
  /** Its place among the jobs of its epic or node, such as `tasks/parser/2/3-test`. */
  step: string;
  text: string;
}

/** In these, agents and drivers keep files of their own. A link in there could point anywhere. */
export const AGENT_FOLDERS = ['state', 'records', 'evidence'];

interface LogChoice {
  task?: string;
  attempt?: number;
  prompts?: boolean;
}

/** A log that has not been read yet, unless it is a decision of Fleet's. */
export type LogSource = { step: string; at: number } & ({ path: string } | { text: string });

/** Short enough that its strings stay in V8's young generation, which halves the time for a long log. */
const PIECE_BYTES = 1 << 15;

/** The logs that `findLogs` finds. `lastChars` keeps the end of each. */
export function readLogs(
  context: ClientContext,
  instanceId: string,
  { lastChars, ...choice }: LogChoice & { lastChars?: number },
): Log[] {
  return findLogs(context, instanceId, choice).map((log) => readLog(log, lastChars));
}

export function readLog(log: LogSource, lastChars = Infinity): Log {
  return { step: log.step, text: tail('text' in log ? log.text : readEnd(log.path, lastChars), lastChars) };
}

/** A log's text in pieces of whole lines. */
export function* piecesOf(log: LogSource): Generator<string> {
  const bytes = 'text' in log ? Buffer.from(log.text) : readFileSync(log.path);
  for (let from = 0, to; from < bytes.length; from = to) {
    to = bytes.indexOf('\n', from + PIECE_BYTES) + 1 || bytes.length;
    yield bytes.toString('utf8', from, to);
  }
}

/** A task's logs, or without a task those of the epic or node itself, oldest first. */
export function findLogs(
  { root, journal }: ClientContext,
  instanceId: string,
  { task, attempt, prompts }: LogChoice,
): LogSource[] {
  const pathOf = (file: string): string => root.job({ instanceId, folder: file });
  const wanted = prompts ? /\.(log|prompt\.md)$/ : /\.log$/;

  function walk(folder: string): string[] {
    if (!existsSync(pathOf(folder))) return [];
    return readdirSync(pathOf(folder), { withFileTypes: true }).flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return path === 'tasks' || AGENT_FOLDERS.includes(entry.name) ? [] : walk(path);
      return entry.isFile() && wanted.test(entry.name) ? path : [];
    });
  }

  const files = walk(task === undefined ? '' : attempt === undefined ? `tasks/${task}` : attemptFolder(task, attempt));
  const written = files.map((file) => ({
    step: file.replace(/\.(log|md)$/, ''),
    path: pathOf(file),
    at: statSync(pathOf(file)).mtimeMs,
  }));
  const decided = task === undefined ? [] : decisionsOn(task, attempt, journal.eventsAbout(instanceId, task));
  return [...written, ...decided].sort((a, b) => a.at - b.at);
}

/** The whole file, or more than this many of its last characters, each of which takes at most three bytes. */
function readEnd(path: string, chars: number): string {
  const { size } = statSync(path);
  const end = Buffer.allocUnsafe(Math.min(size, 3 * (chars + 1)));
  const file = openSync(path, 'r');
  try {
    return end.toString('utf8', 0, readSync(file, end, 0, end.length, size - end.length));
  } finally {
    closeSync(file);
  }
}

const DECISIONS: Partial<Record<Recorded['type'], string>> = {
  attempt_repair: 'repair',
  attempt_failed: 'failed',
  attempt_stopped: 'stopped',
  permission_needed: 'permission',
  reconcile_demotion: 'demoted',
  task_escalated: 'escalated',
};

/** Why Fleet sent a task back or stopped it. No program's output has that, or the hint that Fleet adds. */
function decisionsOn(task: string, only: number | undefined, events: Recorded[]): LogSource[] {
  let attempt = 1;
  return events.flatMap((event) => {
    if ('attempt' in event) attempt = event.attempt;
    const name = DECISIONS[event.type];
    if (!name || !('reason' in event) || attempt !== (only ?? attempt)) return [];
    return { step: `${attemptFolder(task, attempt)}/${name}`, text: event.reason, at: Date.parse(event.at) };
  });
}
