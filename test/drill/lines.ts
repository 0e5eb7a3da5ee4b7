import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The whole lines of a file that another process may be appending to. */
export function readLines(path: string): string[] {
  return existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];
}

export const readLog = (folder: string, name: string) =>
  readLines(join(folder, `${name}.jsonl`)).map((line) => JSON.parse(line));

export const writeLog = (folder: string, name: string, entry: object) =>
  appendFileSync(join(folder, `${name}.jsonl`), `${JSON.stringify({ at: Date.now(), ...entry })}\n`);
