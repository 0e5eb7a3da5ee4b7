/** A file's text before or after a change; undefined if the file does not exist. */
export type FileText = string | undefined;

/** Files, or a part of them, that a task may change only with permission. */
export interface Guard {
  /** One path, which need not exist, or a test for many. */
  covers: string | ((path: string) => boolean);
  why: string;
  /** Whether this edit needs permission. Without it, every edit does, and the file need not be read. */
  isBroken?: (before: FileText, after: FileText, path: string) => boolean;
  /** Such a file governs only its own folder, so a new folder may bring one. */
  isSettings?: boolean;
  /** How a prompt names what is protected. Prompts leave out a guard that stops only what no ordinary change does. */
  part?: string;
}

export const WHOLE_FILE = 'the whole file';

export const wholeFile = (covers: Guard['covers'], why: string): Guard => ({ covers, why, part: WHOLE_FILE });

export function guardsOver(path: string, guards: Guard[]): Guard[] {
  // On a Mac, a tool that looks for `.npmrc` also finds `.NPMRC`.
  const lower = path.toLowerCase();
  return guards.filter(({ covers }) =>
    typeof covers === 'string' ? covers.toLowerCase() === lower : covers(path) || (lower !== path && covers(lower)),
  );
}

/** The part of a file that matters, as a JSON value. It throws on text that it cannot read. */
export type Projection<T = unknown> = (text: string) => T;

/** Undefined for text that it cannot read. A missing file reads as an empty one. */
export function tryParse<T>(text: FileText, view: Projection<T>): T | undefined {
  try {
    return view(text ?? '');
  } catch {
    return undefined;
  }
}

/** Breaks when the file is created. */
export const isAdded = (before: FileText): boolean => before === undefined;

/** Breaks when the projection changes. A file that no longer parses has changed. */
export function whenChanged(view: Projection): NonNullable<Guard['isBroken']> {
  const serialize = (file: FileText): string =>
    tryParse(file, (text) => JSON.stringify({ part: view(text) }, inKeyOrder)) ?? `unreadable: ${file}`;
  return (before, after) => serialize(before) !== serialize(after);
}

/** Breaks when the list loses an item. It may gain some. */
export function whenShortened(view: Projection<unknown[]>): NonNullable<Guard['isBroken']> {
  const items = (file: FileText): string[] =>
    tryParse(file, (text) => view(text).map((item) => JSON.stringify(item))) ?? [];
  return (before, after) => items(before).some((item) => !items(after).includes(item));
}

function inKeyOrder(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
