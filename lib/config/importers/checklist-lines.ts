/** Reads the headings and checkboxes of a Markdown task list into a tree, as they are written. */
import { BOX, markIn } from './checkboxes.ts';
import { headingOf, proseLines } from './markdown.ts';

export interface ChecklistEntry {
  title: string;
  /** Such as `2.1`, `A5` or `T001`. */
  number?: string;
  /** It is written as "Task 2" or "T002". */
  isCalledTask: boolean;
  /** What is in its box. Most headings have none. */
  mark?: string;
  isStarred: boolean;
  isHeading: boolean;
  /** A heading's level, or a box's indentation. */
  depth: number;
  /** The numbers of its own line, and of those below that belong to none of its children. */
  lines: number[];
  children: ChecklistEntry[];
}

const BULLET = new RegExp(String.raw`^\s*(?:[-*+]|\d+[.)])\s*${BOX}(?<rest>.*)`);
const BOXED_HEADING = new RegExp(String.raw`^(?:- )?${BOX}(?<rest>.*)`);
const NUMBER =
  /^(?:[*_~[ ]|\p{Extended_Pictographic}|\ufe0f){0,8}(?<word>(?:[Tt]ask|TASK|任务|タスク)[ -]?)?(?<number>(?:[A-Z]{1,4}-?)?\d{1,6}(?:\.\d{1,4}){0,9}[a-z]?)(?<star>\\?\*(?!\*))?(?:\*\*)?(?<stop>[:：、\]]|[.)](?!\d)|(?=\s))(?:\*\*)?\s*(?:[-–—] )?(?<title>.+)/u;

/** The root stands for the file: it has its title, and the text before the first heading. */
export function readChecklist(text: string): ChecklistEntry {
  const [written, lines] = [text.split('\n'), proseLines(text)];
  const parentNumbers = new Set(text.match(/(?<=\]\\?\*? )\d+(?=\.\d)/g));
  const entryOf = (rest: string, line: number, depth: number, isHeading: boolean): ChecklistEntry => ({
    ...numberIn(rest.trim(), parentNumbers),
    isHeading,
    depth,
    lines: [line],
    children: [],
  });
  const root = entryOf('', 0, 0, true);
  const path = [root];
  const innermost = (fits: (entry: ChecklistEntry) => boolean): ChecklistEntry => {
    path.length = path.findLastIndex(fits) + 1;
    return path.at(-1) ?? root;
  };
  const add = (entry: ChecklistEntry, parent: ChecklistEntry): void => {
    parent.children.push(entry);
    path.push(entry);
  };

  for (const [index, line] of lines.entries()) {
    const heading = headingOf(line);
    const indent = line.replaceAll('\t', '    ').search(/\S/);
    const mark = markIn(line);
    const box = mark === undefined ? undefined : BULLET.exec(line)?.groups;
    if (heading) {
      const boxed = markIn(`- ${heading.title.replace(/^- /, '')}`);
      const rest = boxed === undefined ? heading.title : (BOXED_HEADING.exec(heading.title)?.groups?.rest ?? '');
      const entry = { ...entryOf(rest, index + 1, heading.level, true), mark: boxed };
      if (heading.level === 1 && !root.title && path.length === 1 && !entry.isCalledTask) root.title = heading.title;
      else
        add(
          entry,
          innermost(({ isHeading, depth }) => isHeading && depth < heading.level),
        );
    } else if (box) {
      const entry = { ...entryOf(box.rest ?? '', index + 1, indent, false), mark };
      entry.isStarred ||= box.star !== undefined;
      // Kiro also writes 2.1 at the margin, below 2.
      const parent = innermost(
        ({ isHeading, depth, number }) =>
          isHeading || (number && entry.number?.startsWith(`${number}.`)) || depth < indent - 1,
      );
      // A box with no number under a task is one of its steps, or something to check.
      if (parent.isHeading || entry.number) add(entry, parent);
      else parent.lines.push(index + 1);
    } else {
      // Empty lines and code stay with the entry above. So does a wrapped line, which may go on at the margin.
      const goesOn = line === '' || (lines[index - 1] !== '' && /^(?:[\p{L}(`_]|- _)/u.test(line));
      const isComment = written[index]?.startsWith('<!--');
      innermost(({ isHeading, depth }) => isHeading || (goesOn && !isComment) || depth < indent).lines.push(index + 1);
    }
  }
  return root;
}

/** "3 retries at most" and "S3 bucket" start with no task number. */
function numberIn(
  text: string,
  parentNumbers: Set<string>,
): Pick<ChecklistEntry, 'title' | 'number' | 'isCalledTask' | 'isStarred'> {
  const { word, number = '', star, stop, title = '' } = NUMBER.exec(text)?.groups ?? {};
  const isCalledTask = word !== undefined || /^T-?\d/.test(number);
  const isNumbered = isCalledTask || stop || number.includes('.') || parentNumbers.has(number);
  const prefix = isNumbered && text.startsWith('~~') ? '~~' : '';
  return {
    title: (isNumbered ? prefix + title : text).replace(/^\*\*|(?<![/`])\*\*(?![/`])/g, '').trim(),
    number: isNumbered ? number : undefined,
    isCalledTask,
    isStarred: !!isNumbered && star !== undefined,
  };
}

export const hasBox = ({ mark }: ChecklistEntry): boolean => mark !== undefined;

export function descendantsOf({ children }: ChecklistEntry): ChecklistEntry[] {
  return children.flatMap((child) => [child, ...descendantsOf(child)]);
}
