import { needInCycle } from '../../domain/task/graph-validation.ts';
import type { PlannedTask } from '../../domain/task/task.ts';
import { FleetError, messageOf } from '../../errors.ts';
import { oneLine } from '../../text/format.ts';
import { shortHash } from '../../text/short-hash.ts';
import { quoted } from '../../text/spelling.ts';
import { mebibytes } from '../fields.ts';
import { LIMITS } from '../limits.ts';
import { epicNameFor, TASK_ID } from '../names.ts';
import { parseTasks, type Plan } from '../plan.ts';
import { contextsOf, TITLE_LENGTH } from './context.ts';
import { goalOf } from './goal.ts';
import { flatten, type FlattenedItem } from './hierarchy.ts';
import { heldSpec } from './hold.ts';
import { withUniqueIds } from './repeats.ts';
import { type ImportedItem, type ImportSource, isOpen, labelledMode, noteOn } from './source.ts';

/** Converts any source to a valid plan. A task that loses something in the conversion is held for a person. */

export interface ConvertedPlan {
  plan: Plan;
  /** Tasks that wait for a person, as `spec_needed`, because Fleet cannot represent something about them. */
  held: { task: string; why: string }[];
  /** Optional tasks, which are `dropped` unless they are asked for. */
  skipped: string[];
  notes: string[];
}

const MAX_CYCLES = 100;

export function convert(source: ImportSource, file: string, auto: boolean): ConvertedPlan {
  checkCount(source.items, file);
  const { items, notes: renames } = withUniqueIds(source.items);
  const { goal, notes: goalNotes } = goalOf(source);
  const placed = flatten(items);
  checkSize(
    placed.map(({ needs }) => needs.length * 4),
    file,
  );
  breakCycles(placed, file);
  const { contexts, notes: contextNotes } = contextsOf(placed);
  const written = placed.map((item) => taskOf(item, contexts.get(item) ?? [], auto));
  checkSize(
    written.map((task) => Buffer.byteLength(JSON.stringify(task))),
    file,
  );

  const kept = new Set(placed.map(({ id }) => id));
  const flattened = items.filter((item) => !kept.has(item.id));
  return {
    plan: { name: epicNameFor(source.name), goal, tasks: checkedTasks(written, file) },
    held: placed.filter(isHeld).map((item) => ({ task: taskId(item.id), why: whyHeld(item) })),
    skipped: items.filter(({ isSkipped }) => isSkipped).map(({ id }) => taskId(id)),
    notes: [
      ...source.notes,
      ...renames,
      ...notesOnItems(items),
      ...contextNotes,
      ...goalNotes,
      ...placed
        .filter((item) => isOpen(item) && oneLine(item.title).length > TITLE_LENGTH && !item.text.includes(item.title))
        .map(({ id }) => `The title of ${id} is cut to ${TITLE_LENGTH} characters.`),
      ...noteOn(
        'These parents are nested too deeply to be features, so their children take their place and their needs',
        flattened.map(({ id }) => id),
      ),
    ].map((note) => oneLine(note, 1000)),
  };
}

function notesOnItems(items: ImportedItem[]): string[] {
  const idsOf = (some: ImportedItem[]): string[] => some.map(({ id }) => id);
  const done = new Set(idsOf(items.filter(({ status }) => status === 'done')));
  const open = items.filter(isOpen);
  return [
    ...noteOn(
      'These stay open, although their parent is done',
      idsOf(open.filter(({ parent }) => done.has(parent ?? ''))),
    ),
    ...noteOn('Comments are not read, and these open tasks have some', idsOf(open.filter((item) => item.hasComments))),
  ];
}

function checkCount(items: ImportedItem[], file: string): void {
  if (items.length === 0) throw new FleetError(`${file}: the file has no tasks`);
  if (items.length > LIMITS.tasks)
    throw new FleetError(`${file}: the file has ${items.length} tasks, and the limit is 5,000`);
}

function checkSize(sizes: number[], file: string): void {
  if (sizes.reduce((sum, size) => sum + size, 0) > LIMITS.planBytes)
    throw new FleetError(`${file}: as a plan, this is over the limit of ${mebibytes(LIMITS.planBytes)}`);
}

function checkedTasks(written: unknown[], file: string): PlannedTask[] {
  try {
    return parseTasks(written);
  } catch (error) {
    throw new FleetError(
      messageOf(error).replace(/^/gm, () => `${file}: `),
      undefined,
      { cause: error },
    );
  }
}

function breakCycles(items: FlattenedItem[], file: string): void {
  for (let cycles = 0, found; (found = needInCycle(items)); cycles++) {
    const { task, need } = found;
    if (cycles === MAX_CYCLES) {
      const example = `${quoted(task.id)} needing ${quoted(need)}`;
      throw new FleetError(`${file}: more than ${MAX_CYCLES} dependencies close a cycle, such as ${example}`);
    }
    task.needs = task.needs.filter((other) => other !== need);
    for (const item of items.filter((item) => item === task || item.parent === task.id))
      item.holds = [...item.holds, `${item === task ? 'it' : task.id} needs ${need}, which closes a cycle`];
  }
}

const isHeld = (item: FlattenedItem): boolean => isOpen(item) && !item.isFeature && item.holds.length > 0;
const whyHeld = ({ holds }: FlattenedItem): string => oneLine(holds.join('; '), 1000);

/** The hash keeps two ids apart that differ only in what an id cannot hold. */
function taskId(id: string): string {
  if (TASK_ID.test(id)) return id;
  const stem = id.slice(0, 48).match(/[A-Za-z0-9]+/g) ?? [];
  return [...stem, shortHash(id).slice(-6)].join('-');
}

function taskOf(item: FlattenedItem, context: string[], auto: boolean): Partial<PlannedTask> {
  const runs = isOpen(item) && !item.isFeature && !isHeld(item) && item.text !== '';
  const open = runs || item.isFeature ? 'ready' : 'spec_needed';
  return {
    id: taskId(item.id),
    title: oneLine(item.title, TITLE_LENGTH),
    spec: specOf(item, context),
    mode: runs ? (labelledMode([item, ...item.ancestors]) ?? (auto ? 'auto' : 'manual')) : 'manual',
    state: item.status === 'done' || item.status === 'dropped' ? item.status : open,
    needs: item.needs.map(taskId),
    parent: item.parent && taskId(item.parent),
    ...item.fields,
  };
}

function specOf(item: FlattenedItem, context: string[]): string | undefined {
  const text = [item.text, ...context].join('\n\n');
  return isHeld(item) ? heldSpec(whyHeld(item), text) : text || undefined;
}
