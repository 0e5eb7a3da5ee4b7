/** A Markdown task list as Kiro and OpenSpec write it, to be done from top to bottom. */
import { basename, dirname, resolve } from 'node:path';
import { printable } from '../../text/format.ts';
import { quoted } from '../../text/spelling.ts';
import { isTicked, notesOnUnreadLines } from './checkboxes.ts';
import { descendantsOf, hasBox, readChecklist, type ChecklistEntry } from './checklist-lines.ts';
import { isOptional, keepTasks } from './checklist-tasks.ts';
import { citedCriteria, criteriaIn, wavesIn } from './kiro.ts';
import { proseLines, withoutComments } from './markdown.ts';
import { renameRepeats } from './repeats.ts';
import { isOpen, noteOn, sections, type ImportedItem, type ImportSource, type PlanDocument } from './source.ts';

type ChecklistFormat = 'Kiro' | 'OpenSpec' | 'Markdown';

interface ChecklistContext {
  format: ChecklistFormat;
  written: string[];
  criteria: Map<string, string>;
  takesOptional: boolean;
  ids: Map<ChecklistEntry, string>;
}

const ABOUT_TESTS = /\btest|\bprueba|测试|テスト/i;
const ONLY_TESTS = /^(?:(?:write|add|create) )?(?:(?!with |and )[\w-]+ ){0,2}test(?:s|ing)?\b/i;
const WRITES_TESTS = /^(?:write|add|create) (?:(?!with |and )[\w-]+ ){0,2}tests?\b/i;
const STATED_NEEDS =
  /\b(?:depends(?: on)?|dependencies|blocked by)[\s:*]{1,5}(?:(?:tasks?|and|[A-Z]?\d[\d.]*)[, ]*)+/gi;

export function readChecklistFile(
  source: string,
  file: string,
  { documents = [], optional = false }: { documents?: PlanDocument[]; optional?: boolean },
): [ChecklistFormat, ImportSource] {
  const text = printable(source);
  const written = text.split('\n');
  const root = readChecklist(text);
  keepTasks(root, proseLines(text), isTaskFile(file));
  const entries = descendantsOf(root);
  const format = formatOf(text, file, documents);
  const criteria = criteriaIn(documents.find(({ name }) => name === 'requirements.md')?.text ?? '');
  const { ids, notes } = idsOf(entries);
  const context = { format, written, criteria, takesOptional: optional, ids };

  const items = root.children.flatMap((entry) => itemsOf(entry, undefined, false, context));
  const known = new Map(items.map((item) => [item.id, item]));
  for (const item of items) item.needs = item.needs.filter((need) => isWorthWaitingFor(known.get(need), item));
  notes.push(...addOrder(items, wavesIn(text)));
  const tasks = entries
    .filter(hasBox)
    .map((entry) => ({ id: ids.get(entry) ?? '', isDone: isTicked(entry.mark), lines: entry.lines }));
  const groupLines = entries.flatMap(({ lines }) => lines.slice(0, 1));

  const title = root.title.replace(/^\W*(?:implementation (?:plan|tasks)|tasks?(?: list| for)?)\b[\s:–—-]*/i, '');
  const folder = /(?:specs|changes|archive)$/.test(dirname(dirname(resolve(file))))
    ? basename(dirname(resolve(file)))
    : '';
  return [
    format,
    {
      name: folder || title || 'tasks',
      goal: title || folder || 'Finish the open tasks of this list.',
      background: textAt(root.lines.slice(1), written),
      documents,
      items,
      notes: [...notes, ...notesOnUnreadLines(text, tasks, groupLines)],
    },
  ];
}

export const isTaskFile = (file: string): boolean => /^tasks.*\.md$/i.test(basename(file));

const isWorthWaitingFor = (other: ImportedItem | undefined, item: ImportedItem): boolean =>
  other !== undefined && isOpen(other) && other !== item && other.id !== item.parent;

function formatOf(text: string, file: string, documents: PlanDocument[]): ChecklistFormat {
  const has = (wanted: string): boolean => documents.some(({ name }) => name === wanted);
  if (resolve(file).includes('/.kiro/')) return 'Kiro';
  if (resolve(file).includes('/openspec/') || has('proposal.md')) return 'OpenSpec';
  if (has('requirements.md') || /^# Implementation Plan|_Requirements: \d|^ *- \[.\] \d+\. /m.test(text)) return 'Kiro';
  return /^## \d+\. /m.test(text) ? 'OpenSpec' : 'Markdown';
}

/** A heading gives way to a task with the same number. */
function idsOf(entries: ChecklistEntry[]): { ids: Map<ChecklistEntry, string>; notes: string[] } {
  const taken = new Set(entries.filter(hasBox).map(({ number }) => number));
  let sectionCount = 0;
  const idOf = (entry: ChecklistEntry): string => {
    if (hasBox(entry)) return entry.number ?? `line-${entry.lines[0]}`;
    sectionCount++;
    return entry.number && !taken.has(entry.number) ? entry.number : `section-${sectionCount}`;
  };
  const { items, notes } = renameRepeats(entries.map((entry) => ({ id: idOf(entry), title: entry.title, entry })));
  return { ids: new Map(items.map(({ entry, id }) => [entry, id])), notes };
}

function textAt(lines: number[], written: string[]): string {
  const text = withoutComments(lines.map((line) => written[line - 1]).join('\n'));
  return text
    .replace(/^-{3,}$/gm, '')
    .replace(/^\n+/, '')
    .trimEnd();
}

/** The entry's item, and then those of all below it. */
function itemsOf(
  entry: ChecklistEntry,
  parent: string | undefined,
  isInOptional: boolean,
  context: ChecklistContext,
): ImportedItem[] {
  const optional = isInOptional || isOptional(entry);
  const details = textAt(entry.lines.slice(1), context.written);
  const item = { ...itemOf(entry, details, optional && !context.takesOptional, context), parent };
  const below = entry.children.flatMap((child) => itemsOf(child, item.id, optional, context));
  const children = below.filter((child) => child.parent === item.id);
  if (children.length === 0 || item.status === 'done') return [item, ...below];

  // Lines such as "_Requirements: 1.2_" ask for nothing.
  const hasWork = hasBox(entry) && details.split('\n').some((line) => /^[\s*-]*[^\s*_-]/.test(line));
  if (hasBox(entry) && isOwnTask(entry, hasWork, children)) {
    const titles = children.map(({ title }) => `- ${title}`).join('\n');
    item.text = sections(item.text, { 'Subtasks, which are not part of this task': titles });
    for (const child of children)
      Object.assign(child, { parent, text: sections(child.text, { 'It follows this task': entry.title }) });
    return [item, ...below];
  }
  const last = below.findLast(isOpen);
  if (last && hasWork)
    last.text += `\n\nThis is the last part of "${entry.title}". Also do what its text asks for, if no earlier part did.`;
  const closed = children.some(({ status }) => status === 'done') ? 'done' : 'dropped';
  const text = hasBox(entry) ? sections(details, { Requirements: citedCriteria(details, context.criteria) }) : details;
  return [{ ...item, text, status: children.some(isOpen) ? 'open' : closed, isSkipped: false }, ...below];
}

/** A parent is work by itself if its subtasks only test it or are optional, or if they are closed and it says more. */
function isOwnTask({ title, children }: ChecklistEntry, hasWork: boolean, subtasks: ImportedItem[]): boolean {
  if (ONLY_TESTS.test(title)) return false;
  // A bare title is more often a mere heading, so it takes plainer signs.
  if (!hasWork)
    return children.every((child) => isOptional(child) || (WRITES_TESTS.test(child.title) && !ABOUT_TESTS.test(title)));
  return !subtasks.some(isOpen) || children.every((child) => isOptional(child) || ABOUT_TESTS.test(child.title));
}

function itemOf(entry: ChecklistEntry, details: string, isLeftOut: boolean, context: ChecklistContext): ImportedItem {
  const { mark = '' } = entry;
  const id = context.ids.get(entry) ?? '';
  const title = entry.title || id;
  const text = `${entry.title}\n${details}`.trim();
  // Kiro writes [-] while a task runs, and [~] while it is queued.
  const isStarted = context.format === 'Kiro' && mark === '-';
  const isKnown = mark === '' || isTicked(mark) || isStarted || (context.format === 'Kiro' && mark === '~');
  const isSkipped = isLeftOut && !isTicked(mark);
  const open = isStarted ? 'taken' : 'open';
  return {
    id,
    title,
    text: sections(text, { 'Acceptance criteria': citedCriteria(text, context.criteria) }),
    status: isTicked(mark) ? 'done' : isSkipped ? 'dropped' : open,
    isSkipped,
    needs: (text.match(STATED_NEEDS) ?? []).flatMap((list) => list.match(/[A-Z]?\d+(?:\.\d+)*/g) ?? []),
    holds: [
      ...(isKnown ? [] : [`it is marked ${quoted(`[${mark}]`)}`]),
      ...(title.startsWith('~~') ? ['it is struck through'] : []),
    ],
  };
}

/** Each open task waits for the one before, or for the wave before its own. */
function addOrder(items: ImportedItem[], waves: string[][] | undefined): string[] {
  const groups = new Set(items.map(({ parent }) => parent));
  const open = new Map(items.filter((item) => isOpen(item) && !groups.has(item.id)).map((item) => [item.id, item]));
  const listed = new Set(waves?.flat());
  const unlisted = [...open.values()].filter(({ id }) => !listed.has(id));
  // Kiro leaves its checkpoints out of the waves. Any other task that is missing has no known place in them.
  const unplaced = unlisted.filter(({ title }) => !/checkpoint|检查点|チェックポイント/i.test(title));
  const usesWaves = waves !== undefined && unplaced.length === 0;
  const steps = usesWaves ? waves.map((wave) => wave.filter((id) => open.has(id))) : [...open.keys()].map((id) => [id]);

  let before: string[] = [];
  for (const step of steps.filter(({ length }) => length > 0)) {
    for (const item of step.flatMap((id) => open.get(id) ?? [])) item.needs = item.needs.concat(before);
    before = step;
  }
  let above: string[] = [];
  for (const item of usesWaves ? open.values() : []) {
    if (!listed.has(item.id)) [item.needs, above] = [item.needs.concat(above), []];
    above.push(item.id);
  }
  const missing = waves ? unplaced.map(({ id }) => id) : [];
  return noteOn("The tasks run in the file's order, because its waves leave some out", missing);
}
