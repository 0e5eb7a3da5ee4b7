import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { attemptFolder } from '../../lib/core/job.ts';
import type { Root } from '../../lib/host/root.ts';

export interface Log {
  /** Its place among the project's jobs, such as `tasks/parser/2/3-test`. */
  step: string;
  text: string;
}

/** In these, agents and drivers keep files of their own. A link in there could point anywhere. */
const NOT_OURS = ['state', 'records'];

/** A task's logs, or without one the project's own, oldest first. */
export function readLogs(
  root: Root,
  project: string,
  only: { task?: string; attempt?: number; prompts?: boolean },
): Log[] {
  const { task, attempt, prompts } = only;
  const pathOf = (file: string): string => root.job({ project, folder: file });
  const wanted = prompts ? /\.(log|prompt\.md)$/ : /\.log$/;

  function walk(folder: string): string[] {
    if (!existsSync(pathOf(folder))) return [];
    return readdirSync(pathOf(folder), { withFileTypes: true }).flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return path === 'tasks' || NOT_OURS.includes(entry.name) ? [] : walk(path);
      return entry.isFile() && wanted.test(entry.name) ? path : [];
    });
  }

  const files = walk(task === undefined ? '' : attempt === undefined ? `tasks/${task}` : attemptFolder(task, attempt));
  return files
    .map((file) => ({ file, at: statSync(pathOf(file)).mtimeMs }))
    .sort((a, b) => a.at - b.at)
    .map(({ file }) => ({ step: file.replace(/\.(log|md)$/, ''), text: readFileSync(pathOf(file), 'utf8') }));
}
