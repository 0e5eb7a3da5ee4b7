// A patch by file, as the page draws it.
import { parsePatch, type StructuredPatch } from 'diff';
import { codePointOf, visible } from '../../lib/text/format.ts';

export interface ChangedFile {
  path: string;
  renamedFrom?: string;
  /** What its lines do not show, such as "new" or "binary". */
  remarks: string[];
  added: number;
  removed: number;
  /** Null where the page has to ask for this file by its place in the list. */
  hunks: { oldStart: number; newStart: number; lines: string[] }[] | null;
}

const FILE_CHARS = 50_000;
const PATCH_CHARS = 1_000_000;

/** The parser would trim the names in these two. The header above them has the same names. */
const NAME_LINES = /(\nindex [^\n]*\n)--- [^\n]*\n\+\+\+ [^\n]*\n/g;

const MODES: Record<string, string> = { 100755: 'executable', 120000: 'symbolic link', 160000: 'submodule' };

/** @param only The place of the one file that is wanted, however large it is. */
export function filesOf(patch: string, only?: number): ChangedFile[] {
  const files = parsePatch(patch.replace(NAME_LINES, '$1')).filter(({ isGit }) => isGit);
  if (only !== undefined) return files.slice(only, only + 1).map((file) => describeFile(file, true));
  let room = PATCH_CHARS;
  return files.map((file) => {
    const size = file.hunks.flatMap(({ lines }) => lines).reduce((sum, line) => sum + line.length, 0);
    const fits = size <= Math.min(room, FILE_CHARS);
    if (fits) room -= size;
    return describeFile(file, fits);
  });
}

function describeFile(file: StructuredPatch, withLines: boolean): ChangedFile {
  const { oldFileName, newFileName, oldMode, newMode, isCreate, isDelete, isRename, isBinary, hunks } = file;
  const signed = (sign: string): number => hunks.flatMap(({ lines }) => lines).filter(([c]) => c === sign).length;
  const mode = MODES[newMode ?? ''];
  return {
    path: pathOf(isDelete ? oldFileName : newFileName),
    renamedFrom: isRename ? pathOf(oldFileName) : undefined,
    remarks: [
      isCreate && 'new',
      isDelete && 'deleted',
      isBinary && 'binary',
      oldMode && newMode ? `now ${mode ?? 'not executable'}` : mode,
    ].flatMap((remark) => remark || []),
    added: signed('+'),
    removed: signed('-'),
    hunks: withLines
      ? hunks.map(({ oldStart, newStart, lines }) => ({ oldStart, newStart, lines: lines.map(lineOf) }))
      : null,
  };
}

const pathOf = (name = ''): string => visible(name.slice('a/'.length)).replace(/[\n\t]| $/g, codePointOf);

/** Without a mark, a change of line endings would look like no change. */
const lineOf = (line: string): string => visible(line.replace(/\r$/, '␍'));
