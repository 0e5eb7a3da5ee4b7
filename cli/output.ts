// Everything that reaches a terminal passes through here. Results go to stdout; progress and errors go to stderr.
import { once } from 'node:events';
import { isScreen, paint } from '../lib/client/text/colours.ts';
import { isFleetError } from '../lib/errors.ts';
import { printable } from '../lib/text/format.ts';

export { isScreen, paint };

/** Writes text that is already safe for a terminal. */
export function print(text: string): void {
  if (text) process.stdout.write(text.endsWith('\n') ? text : `${text}\n`);
}

/** The same for a long text. Each piece is made only once the reader has room for it. */
export async function printPieces(pieces: Iterable<string>): Promise<void> {
  for (const piece of pieces) if (!process.stdout.write(piece)) await once(process.stdout, 'drain');
}

/** JSON escapes most control characters by itself. These are the rest that a terminal would obey. */
export function jsonLine(value: unknown): string {
  const escape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value).replace(/[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, escape);
}

export const printJson = (value: unknown): void => print(jsonLine(value));

export function inform(text: string | undefined): void {
  if (text) process.stderr.write(`${printable(text)}\n`);
}

/** A copy in which no string can move the cursor or change a colour. Renderers get this, and then add their own. */
export function sanitize<T>(value: T): T {
  if (typeof value === 'string') return printable(value) as T;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(sanitize) as T;
  // A spread keeps a key named `__proto__` as a key.
  const copy = { ...value };
  for (const key in copy) copy[key] = sanitize(copy[key]);
  return copy;
}

export function printError(error: unknown): void {
  const known = isFleetError(error);
  const message = known ? error.message : error instanceof Error ? (error.stack ?? error.message) : String(error);
  const hint = known && error.hint ? `${paint.cyan('hint:')} ${printable(error.hint)}\n` : '';
  process.stderr.write(`${paint.red('error:')} ${printable(message)}\n${hint}`);
}
