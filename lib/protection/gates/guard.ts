/** A file's text before or after a change. There is none where the file does not exist. */
export type Version = string | undefined;

/** Files, or a part of them, that a task may not change. */
export interface Guard {
  /** One path, which need not exist, or a test for many. */
  covers: string | ((path: string) => boolean);
  why: string;
  /** Without it, any change is refused and the file need not be read. */
  isBroken?: (before: Version, after: Version, path: string) => boolean;
  /** Such a file governs only its own folder, so a new folder may bring one. */
  isSettings?: boolean;
  /** What it watches, for a prompt, if that is less than the whole file. */
  part?: string;
  /** It stops what no ordinary change does, so prompts leave it out. */
  isImplied?: boolean;
}

/** The part of a file that matters, as something that JSON can spell. It throws on text that it cannot read. */
export type Projection = (text: string) => unknown;

/** Breaks when the view changes. A missing file reads as an empty one, and one that no longer parses has changed. */
export function watching(view: Projection): NonNullable<Guard['isBroken']> {
  const seen = (text: Version): string | undefined => {
    try {
      return JSON.stringify(view(text ?? ''), inKeyOrder);
    } catch {
      return `unreadable: ${text}`;
    }
  };
  return (before, after) => seen(before) !== seen(after);
}

/** Breaks when the view loses an item. It may gain some. */
export function keeping(view: (text: string) => unknown[]): NonNullable<Guard['isBroken']> {
  const items = (text: Version): string[] => {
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
  read(path: string): Promise<Version>;
  /** The text of those that are files. */
  readAll(paths: string[]): Promise<Map<string, string>>;
  /** Where the path points, if it is a symlink. */
  target(path: string): Promise<string | undefined>;
}
