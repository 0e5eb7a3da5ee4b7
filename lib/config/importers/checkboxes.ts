/** Accounts for the lines of a Markdown file that look like tasks and did not become one. */
import { proseLines } from './markdown.ts';
import { noteOn } from './source.ts';

/** Kiro marks an optional task with `*` after the box, which formatters escape. */
export const BOX = String.raw`\[(?<mark>\s?\S?\s?)\](?![(:])(?<star>\\?\*(?![*\w]))?`;
const BOX_LINE = new RegExp(String.raw`^[\s>]*(?:<!--\s*)?(?:[-*+]|\d+[.)])\s*${BOX}`);
const NUMBERED_LINE = /^(?:#+|[-*+]) \**\d+\.\d+\b/;

/** What is between the brackets, if the line is an item of a task list. A label such as `[P]` is no box. */
export function markIn(line: string): string | undefined {
  const mark = BOX_LINE.exec(line)?.groups?.mark?.trim().toLowerCase();
  return /^[a-wyz\d]$/.test(mark ?? '') ? undefined : mark;
}

export const isTicked = (mark: string | undefined): boolean => /^[x✓✔✅]$/.test(mark ?? '');

export interface TaskLines {
  id: string;
  isDone: boolean;
  /** The numbers of the lines that make up the task, its own first. */
  lines: number[];
}

export function notesOnUnreadLines(text: string, tasks: TaskLines[], headings: number[] = []): string[] {
  const owners = new Map(tasks.flatMap((task) => task.lines.map((line) => [line, task])));
  const known = new Set(headings);
  const prose = proseLines(text);
  const unread: number[] = [];
  const closed = new Set<string>();
  for (const [index, line] of text.split('\n').entries()) {
    const mark = markIn(line);
    // A fence or a comment that is never closed hides all the tasks after it.
    const owner = mark !== undefined && prose[index] === '' ? undefined : owners.get(index + 1);
    if (!owner && (mark !== undefined || NUMBERED_LINE.test(line)) && !known.has(index + 1)) unread.push(index + 1);
    if (owner?.isDone && mark !== undefined && !isTicked(mark)) closed.add(owner.id);
  }
  return [
    ...noteOn('These tasks are done, so the open boxes under them count as closed', [...closed]),
    ...noteOn(
      'These lines are not read as tasks, as they are in a comment, an example or a list of checks, or have no box',
      rangesOf(unread),
    ),
  ];
}

function rangesOf(numbers: number[]): string[] {
  const starts = numbers.filter((number, index) => numbers[index - 1] !== number - 1);
  const ends = numbers.filter((number, index) => numbers[index + 1] !== number + 1);
  return starts.map((start, index) => (start === ends[index] ? `${start}` : `${start}-${ends[index]}`));
}
