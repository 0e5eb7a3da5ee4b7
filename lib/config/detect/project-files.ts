import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import picomatch from 'picomatch';
import * as z from 'zod';
import { FleetError, messageOf } from '../../errors.ts';
import type { Tree } from '../../protection/tree.ts';
import { child, folderOf, isSample, matcher, nameOf } from '../../protection/paths.ts';

export const contains = (folder: string, path: string): boolean => folder === '' || `${path}/`.startsWith(`${folder}/`);

/** Read access to one folder of a user's checkout, by paths from that folder. */
export class ProjectFiles {
  private listed?: string[];
  private rules?: { matches: (path: string) => boolean; ignores: boolean }[];

  /** @param folder Its path from the top, which is itself the empty path. */
  constructor(
    private readonly top: string,
    readonly folder = '',
    private readonly parent?: ProjectFiles,
  ) {}

  at(path: string): ProjectFiles {
    if (path === '') return this;
    return new ProjectFiles(this.top, child(this.folder, path), this.at(folderOf(path)));
  }

  has(...paths: string[]): boolean {
    return paths.some((path) => this.stat(path));
  }

  /** Whether a clean checkout would have the file too. Libraries often ignore their lockfile. */
  tracks(...names: string[]): boolean {
    return names.some((name) => this.has(name) && !this.ignores(name));
  }

  /** Whether `.gitignore` covers a path. The last matching line of the nearest file decides. */
  ignores(path: string): boolean {
    this.rules ??= this.text('.gitignore')
      .split('\n')
      .flatMap((line) => {
        const glob = line.trim().replace(/^!|\/\**$/g, '');
        if (/^(#|\/?$)/.test(glob)) return [];
        const anchored = glob.includes('/') ? glob.replace(/^\//, '') : `**/${glob}`;
        return { matches: picomatch(anchored, { dot: true, nonegate: true }), ignores: !line.startsWith('!') };
      });
    const rule = this.rules.findLast(({ matches }) => matches(path));
    return rule?.ignores ?? this.parent?.ignores(child(nameOf(this.folder), path)) ?? false;
  }

  /** With `\n` line ends. Empty if there is no such file. */
  text(path: string): string {
    if (!this.stat(path)?.isFile()) return '';
    return new TextDecoder().decode(readFileSync(join(this.top, this.folder, path))).replace(/\r\n?/g, '\n');
  }

  parse<T>(path: string, parse: (text: string) => unknown, schema: z.ZodType<T>): T {
    try {
      return schema.parse(parse(this.text(path)));
    } catch (error) {
      const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
      throw new FleetError(`${child(this.folder, path)} cannot be read: ${cause}`, 'Repair it, then run: fleet init');
    }
  }

  /** The files that match any of `globs`, sorted, without ignored ones, submodules and other people's code. */
  find(...globs: string[]): string[] {
    return this.list().filter(matcher(globs));
  }

  /** The checkout as the code that follows commands reads it. */
  asTree(): Tree {
    // A symlink counts as the file that it leads to.
    const texts = (paths: string[], kind = 'file'): Map<string, string> =>
      new Map(paths.flatMap((path) => (kind === 'file' && this.stat(path)?.isFile() ? [[path, this.text(path)]] : [])));
    return {
      paths: () => Promise.resolve(this.list()),
      hasFolder: (folder) => Promise.resolve(!!this.stat(folder)?.isDirectory()),
      read: (path, kind) => Promise.resolve(texts([path], kind).get(path)),
      readAll: (paths, kind) => Promise.resolve(texts(paths, kind)),
    };
  }

  private stat(path: string): ReturnType<typeof statSync> {
    try {
      return statSync(join(this.top, this.folder, path));
    } catch {
      // A word of a command is often no path at all: it is too long, or leads through a file.
      return undefined;
    }
  }

  private list(): string[] {
    return (this.listed ??= readdirSync(join(this.top, this.folder), { withFileTypes: true })
      .flatMap((entry) => {
        const { name } = entry;
        if (/^\.(git|jj|venv|tox)$/.test(name) || this.ignores(name)) return [];
        if (!entry.isDirectory()) return name;
        if (isSample(`${name}/`) || this.has(`${name}/.git`, `${name}/pyvenv.cfg`)) return [];
        return this.at(name)
          .list()
          .map((path) => child(name, path));
      })
      .sort());
  }
}
