// The disk of a Mac usually takes names that differ only in case, or in how an accent is encoded, for one name.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { FleetError } from '../errors.ts';

/** Two such names in a checkout would be one file or folder, and the next commit would delete or move the other. */
export function requireDistinctNames(folder: string, paths: Iterable<string>): void {
  if (!ignoresCase(folder)) return;
  const spellings = new Map<string, string>();
  for (const file of paths) {
    for (let path = file; path !== '.'; path = dirname(path)) {
      const folded = path.normalize().toLowerCase();
      const other = spellings.get(folded);
      if (other === path) break;
      if (other !== undefined) {
        throw new FleetError(
          `The commit has both ${other} and ${path}, which this disk cannot tell apart.`,
          'Rename one, or set FLEET_ROOT to a folder on a case-sensitive volume.',
        );
      }
      spellings.set(folded, path);
    }
  }
}

/** Whether the folder is also found with the last letter of its path in the other case. */
function ignoresCase(folder: string): boolean {
  const respelled = folder.replace(/[a-z](?=[^a-z]*$)/i, (letter) =>
    letter === letter.toUpperCase() ? letter.toLowerCase() : letter.toUpperCase(),
  );
  return statSync(respelled, { throwIfNoEntry: false })?.ino === statSync(folder).ino;
}

/** Two tasks whose ids differ only in case would share a folder, and one would get the other's saved results. */
export function requireOwnFolder(parent: string, name: string): void {
  const path = join(parent, name);
  const found = existsSync(path) ? realpathSync.native(path).slice(-name.length) : name;
  if (found === name || found.toLowerCase() !== name.toLowerCase()) return;
  throw new FleetError(
    `This disk cannot tell the folder ${name} from ${found}.`,
    'Give the two tasks ids that differ in more than case.',
  );
}
