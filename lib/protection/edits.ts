import { groupBy } from '../group-by.ts';
import type { FileText } from './gates/guard.ts';
import { nameOf } from './paths.ts';
import { languageOf } from './tests/test-files.ts';

/** One changed path. A file that was not read, and a symlink, have no text. */
export interface Edit {
  path: string;
  status: 'added' | 'modified' | 'deleted';
  before: FileText;
  after: FileText;
  isLink: boolean;
  /** The deleted path that git takes for this one's source. */
  renamedFrom?: string;
}

export const stemOf = (path: string): string => nameOf(path).replace(/\.\w+$/, '');

/** By its old path, the edit that adds each moved file. */
export function movesIn(edits: Edit[]): Map<string, Edit> {
  const moves = new Map(edits.flatMap((edit) => (edit.renamedFrom ? [[edit.renamedFrom, edit] as const] : [])));
  // git misses the move of a short file whose imports changed with it, so an equal name counts too.
  const key = (path: string): string => `${languageOf(path)} ${stemOf(path)}`;
  const added = groupBy(edits, ({ path, status, renamedFrom }) =>
    status === 'added' && !renamedFrom ? [key(path)] : [],
  );
  for (const { path, status } of edits) {
    const target = status === 'deleted' && !moves.has(path) && added.get(key(path))?.shift();
    if (target) moves.set(path, target);
  }
  return moves;
}
