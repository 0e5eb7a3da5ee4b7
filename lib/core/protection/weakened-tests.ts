import type { Version } from './guard.ts';
import { nameOf } from './paths.ts';
import { addedSkip, bareCode } from './skips.ts';
import { languageOf, staysATest, testKind } from './test-files.ts';

/** One changed path. A symlink has no text. */
export interface Edit {
  path: string;
  before: Version;
  after: Version;
  isLink: boolean;
  /** The deleted path that git takes for this one's source. */
  renamedFrom?: string;
}

/** Why the edit weakens the tests, if it does. `edits` are all those of the change that may hold tests. */
export function weakening(edit: Edit, edits: Edit[]): string | undefined {
  const { path, before, after } = edit;
  const language = languageOf(path);
  if (!language) return undefined;
  const hasCode = (text: Version): boolean => /\S/.test(bareCode(text ?? '', language));

  if (testKind(path) && hasCode(before) && !hasCode(after)) {
    if (after !== undefined) return 'it empties a test file';
    const isMoved = edits.some(
      (other) => isSourceOf(edit, other) && staysATest(path, other.path) && hasCode(other.after),
    );
    return isMoved ? undefined : 'it deletes a test file';
  }
  const earlier = before ?? edits.find((other) => isSourceOf(other, edit))?.before;
  const marker = addedSkip(earlier ?? '', after ?? '', language);
  return marker && `it adds ${marker}, which switches tests off`;
}

/** git misses the move of a short file whose imports changed with it, so an equal name counts too. */
function isSourceOf(from: Edit, to: Edit): boolean {
  if (from.after !== undefined || to.before !== undefined || from === to) return false;
  const stem = (path: string): string => nameOf(path).replace(/\.\w+$/, '');
  return to.renamedFrom === undefined ? stem(from.path) === stem(to.path) : to.renamedFrom === from.path;
}
