/** Decides which entries of a Markdown task list are work, which only group others, and which are background. */
import { isTicked, markIn } from './checkboxes.ts';
import { descendantsOf, hasBox, type ChecklistEntry } from './checklist-lines.ts';

const CHECKS =
  /\b(?:(?:acceptance|success|exit|completion) (?:criteria|metrics)|definition of done|(?:validation|verification|review|acceptance) checklist|legend)\b/i;

const DONE_HEADING = /✅|[[(](?:done|completed?)[\])]/i;
const DONE_LINE = /^\W{0,6}status\W{1,9}(?:done|completed?)\b/i;

const LABEL = String.raw`[([（](?:optional|opcional|可选|任意)(?:[,:;]? (?:-|for|but|if) [^()]{0,80})?[)\]）]`;
// In "Add a name, and a note (optional)" it is the note that is optional.
const OPTIONAL = new RegExp(String.raw`^\W{0,3}(?:${LABEL}|optional(?::|$| -))|^[^,，]*${LABEL}\W{0,5}$`, 'i');
const LATER =
  /^(?:future (?:work|enhancements?|improvements?)|out of scope|deferred(?: work| tasks)?$)|\((?:deferred|future)\)/i;

export const isOptional = ({ isStarred, title, mark }: ChecklistEntry): boolean =>
  isStarred || OPTIONAL.test(title) || (mark === undefined && LATER.test(title));

const allLines = (entry: ChecklistEntry): number[] =>
  [entry, ...descendantsOf(entry)].flatMap(({ lines }) => lines).sort((a, b) => a - b);

/**
 * Leaves only tasks and the headings that group them. The lines of the other sections go to the heading above, so the
 * root ends up with the background of the whole file.
 */
export function keepTasks(root: ChecklistEntry, prose: string[], isTaskFile: boolean): void {
  foldHeadingTasks(root, prose, isTaskFile && !descendantsOf(root).some(hasBox));
  const isWork = (entry: ChecklistEntry): boolean => entry.mark !== undefined || entry.children.some(isWork);
  const isChecks = (entry: ChecklistEntry): boolean =>
    entry.mark === undefined && CHECKS.test(entry.title) && !descendantsOf(entry).some(({ number }) => number);
  const prune = (parent: ChecklistEntry): void => {
    parent.children.forEach(prune);
    const background = new Set(parent.children.filter((entry) => !isWork(entry) || isChecks(entry)));
    parent.lines = parent.lines.concat([...background].flatMap(allLines)).sort((a, b) => a - b);
    parent.children = parent.children.filter((entry) => !background.has(entry));
  };
  prune(root);
  // A heading above all the tasks, such as "Tasks", groups nothing.
  for (let [only, next] = root.children; only && !next; [only, next] = root.children) {
    if (hasBox(only) || isOptional(only)) break;
    root.lines = root.lines.concat(only.lines.slice(1)).sort((a, b) => a - b);
    root.children = only.children;
  }
}

/**
 * "### Task 2: …" is one task. So is "### 2.1 …", if it has plain boxes below or the task file has none at all. The
 * boxes are its steps, and give its state.
 */
function foldHeadingTasks(entry: ChecklistEntry, prose: string[], isBoxless: boolean): void {
  for (const child of entry.children) foldHeadingTasks(child, prose, isBoxless);
  if (!entry.isHeading || entry.depth === 0) return;
  const below = descendantsOf(entry);
  if (below.some(({ number, mark }) => number && mark !== undefined)) return;
  const isNumbered = entry.number?.includes('.') && (isBoxless || below.some(hasBox));
  if (!entry.isCalledTask && !isNumbered && entry.mark === undefined) return;
  entry.lines = allLines(entry);
  entry.children = [];
  const [heading = '', ...body] = entry.lines.map((line) => prose[line - 1] ?? '');
  const marks = body.flatMap((line) => markIn(line) ?? []);
  const isDone = marks.length > 0 ? marks.every(isTicked) : body.some((line) => DONE_LINE.test(line));
  if (DONE_HEADING.test(heading)) entry.mark ??= 'x';
  entry.mark ??= isDone ? 'x' : (marks.find((mark) => mark !== '' && !isTicked(mark)) ?? '');
}
