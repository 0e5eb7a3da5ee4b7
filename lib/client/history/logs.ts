import { closeSync, existsSync, openSync, readdirSync, readSync, statSync } from 'node:fs';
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

/** A task's logs, or without a task those of the epic or node itself, oldest first. `lastChars` keeps the end of each. */
export function readLogs(
  { root, journal }: ClientContext,
  instanceId: string,
  only: { task?: string; attempt?: number; prompts?: boolean; lastChars?: number },
): Log[] {
  const { task, attempt, prompts, lastChars = Infinity } = only;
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
    text: readEnd(pathOf(file), lastChars),
    at: statSync(pathOf(file)).mtimeMs,
  }));
  const decided = task === undefined ? [] : decisionsOn(task, attempt, journal.eventsAbout(instanceId, task));
  return [...written, ...decided]
    .sort((a, b) => a.at - b.at)
    .map(({ step, text }) => ({ step, text: tail(text, lastChars) }));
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
function decisionsOn(task: string, only: number | undefined, events: Recorded[]): (Log & { at: number })[] {
  let attempt = 1;
  return events.flatMap((event) => {
    if ('attempt' in event) attempt = event.attempt;
    const name = DECISIONS[event.type];
    if (!name || !('reason' in event) || attempt !== (only ?? attempt)) return [];
    return { step: `${attemptFolder(task, attempt)}/${name}`, text: event.reason, at: Date.parse(event.at) };
  });
}
