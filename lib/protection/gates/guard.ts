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
  /** How a prompt names the protected part, if that is less than the whole file. */
  part?: string;
  /** It stops what no ordinary change does, so prompts leave it out. */
  isImplied?: boolean;
}

/** The part of a file that matters, as a JSON value. It throws on text that it cannot read. */
export type Projection = (text: string) => unknown;

/** Breaks when the file is created. */
export const isAdded = (before: FileText): boolean => before === undefined;

/** Breaks when the projection changes. A missing file reads as an empty one, and one that no longer parses has changed. */
export function whenChanged(view: Projection): NonNullable<Guard['isBroken']> {
  const serialize = (text: FileText): string | undefined => {
    try {
      return JSON.stringify(view(text ?? ''), inKeyOrder);
    } catch {
      return `unreadable: ${text}`;
    }
  };
  return (before, after) => serialize(before) !== serialize(after);
}

/** Breaks when the list loses an item. It may gain some. */
export function whenShortened(view: (text: string) => unknown[]): NonNullable<Guard['isBroken']> {
  const items = (text: FileText): string[] => {
    try {
      return view(text ?? '').map((item) => JSON.stringify(item));
    } catch {
      return [];
    }
  };
  return (before, after) => items(before).some((item) => !items(after).includes(item));
}

function inKeyOrder(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** The files of the commit that a change starts from. */
export interface Tree {
  paths(): Promise<string[]>;
  read(path: string): Promise<FileText>;
  /** The text of those that are files. */
  readAll(paths: string[]): Promise<Map<string, string>>;
  /** Where the path points, if it is a symlink. */
  target(path: string): Promise<string | undefined>;
}
