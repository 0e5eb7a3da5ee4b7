import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import picomatch from 'picomatch';
import { z } from 'zod';
import { FleetError, messageOf } from '../../errors.ts';

/** Read access to a user's checkout, by paths from its top. */
export class ProjectFiles {
  constructor(private readonly top: string) {}

  has(...paths: string[]): boolean {
    return paths.some((path) => statSync(join(this.top, path), { throwIfNoEntry: false }));
  }

  /** Whether a clean checkout would have the file too. Libraries often ignore their lockfile. */
  tracks(...names: string[]): boolean {
    return names.some((name) => this.has(name) && !this.ignores(name));
  }

  /** Whether the top `.gitignore` covers a top-level name. Its last matching line decides. */
  ignores(name: string): boolean {
    const rule = this.text('.gitignore')
      .split('\n')
      .findLast((line) => {
        const glob = line.trim().replace(/^!?\/?|\/\**$/g, '');
        return glob !== '' && picomatch.isMatch(name, glob, { dot: true });
      });
    return rule !== undefined && !rule.startsWith('!');
  }

  /** Empty if the file is missing. */
  text(path: string): string {
    return this.has(path) ? new TextDecoder().decode(readFileSync(join(this.top, path))) : '';
  }

  parse<T>(path: string, parse: (text: string) => unknown, schema: z.ZodType<T>): T {
    try {
      return schema.parse(parse(this.text(path)));
    } catch (error) {
      const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
      throw new FleetError(`${path} cannot be read: ${cause}`, 'Repair it, then run: fleet init');
    }
  }

  /** The paths that match `glob` in a folder, sorted. Subfolders are searched only if it has `**`. */
  find(folder: string, glob: string): string[] {
    if (!statSync(join(this.top, folder), { throwIfNoEntry: false })?.isDirectory()) return [];
    const names = readdirSync(join(this.top, folder), { recursive: glob.includes('**'), encoding: 'utf8' });
    const matches = picomatch(glob);
    return names.flatMap((name) => (matches(name) ? [join(folder, name)] : [])).sort();
  }
}
