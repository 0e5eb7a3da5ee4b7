import type { Version } from './gates/guard.ts';
import { nameOf } from './paths.ts';
import { languageOf } from './tests/test-files.ts';

/** One changed path. A file that was not read, and a symlink, have no text. */
export interface Edit {
  path: string;
  status: 'added' | 'modified' | 'deleted';
  before: Version;
  after: Version;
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
  const added = new Map<string, Edit[]>();
  for (const edit of edits) {
    if (edit.status === 'added' && !edit.renamedFrom)
      added.set(key(edit.path), [...(added.get(key(edit.path)) ?? []), edit]);
  }
  for (const { path, status } of edits) {
    const target = status === 'deleted' && !moves.has(path) && added.get(key(path))?.shift();
    if (target) moves.set(path, target);
  }
  return moves;
}
