/** Makes a valid plan of any source. Whatever has to be left out on the way holds its task back. */
import { FleetError, messageOf } from '../errors.ts';
import { byteLength, mebibytes } from '../fields.ts';
import { needInCycle } from '../graph.ts';
import { LIMITS } from '../limits.ts';
import { epicNameFor, TASK_ID } from '../names.ts';
import { parseTasks, type Plan, type PlannedTask } from '../plan.ts';
import { shortHash } from '../short-hash.ts';
import { quoted } from '../spelling.ts';
import { oneLine } from '../text.ts';
import { flatten, type Placed } from './hierarchy.ts';
import { isOpen, type Item, type Source } from './source.ts';

export interface Held {
  task: string;
  why: string;
}

export interface Converted {
  plan: Plan;
  /** Tasks that wait for a person, as `spec_needed`, because Fleet cannot represent something about them. */
  held: Held[];
  notes: string[];
}

const MAX_CYCLES = 100;
const TITLE_LENGTH = 200;
const CONTEXT_LENGTH = 4000;
const MODES = ['manual', 'auto+', 'auto'] as const;

export function convert({ name, goal, items, notes }: Source, file: string, auto: boolean): Converted {
  checkItems(items, file);
  const placed = flatten(items);
  checkSize(
    placed.map(({ needs }) => needs.length * 4),
    file,
  );
  breakCycles(placed, file);
  const written = placed.map((item) => taskOf(item, auto));
  checkSize(
    written.map((task) => byteLength(JSON.stringify(task))),
    file,
  );

  const kept = new Set(placed.map(({ id }) => id));
  const dissolved = items.filter((item) => isOpen(item) && !kept.has(item.id));
  return {
    plan: { name: epicNameFor(name), goal: oneLine(goal, CONTEXT_LENGTH), tasks: checkedTasks(written, file) },
    held: placed.filter(isHeld).map((item) => ({ task: taskId(item.id), why: whyHeld(item) })),
    notes: [
      ...notes,
      ...dissolved.map(
        ({ id }) => `${id} is nested too deeply to be a feature. Its children take its place and its needs.`,
      ),
    ].map((note) => oneLine(note, 1000)),
  };
}

function checkItems(items: Item[], file: string): void {
  if (items.length === 0) throw new FleetError(`${file}: the file has no tasks`);
  if (items.length > LIMITS.tasks)
    throw new FleetError(`${file}: the file has ${items.length} tasks, and the limit is 5,000`);
  const seen = new Set<string>();
  for (const { id, line } of items) {
    if (seen.has(id)) throw new FleetError(`${file}${line ? `:${line}` : ''}: duplicate task id ${quoted(id)}`);
    seen.add(id);
  }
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

function breakCycles(items: Placed[], file: string): void {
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

const isHeld = (item: Placed): boolean => isOpen(item) && !item.isFeature && item.holds.length > 0;
const whyHeld = ({ holds }: Placed): string => oneLine(holds.join('; '), 1000);

/** The hash keeps two ids apart that differ only in what an id cannot hold. */
function taskId(id: string): string {
  if (TASK_ID.test(id)) return id;
  const stem = id.slice(0, 48).match(/[A-Za-z0-9]+/g) ?? [];
  return [...stem, shortHash(id).slice(-6)].join('-');
}

function taskOf(item: Placed, auto: boolean): Partial<PlannedTask> {
  const runs = isOpen(item) && !item.isFeature && !isHeld(item) && item.text !== '';
  const labelled = [item, ...item.ancestors].flatMap(({ labels = [] }) =>
    MODES.filter((mode) => labels.some((label) => label.toLowerCase() === `fleet:${mode}`)),
  );
  const open = runs || item.isFeature ? 'ready' : 'spec_needed';
  return {
    id: taskId(item.id),
    title: oneLine(item.title, TITLE_LENGTH),
    spec: specOf(item),
    mode: runs ? (labelled[0] ?? (auto ? 'auto' : 'manual')) : 'manual',
    state: item.status === 'done' || item.status === 'dropped' ? item.status : open,
    needs: item.needs.map(taskId),
    parent: item.parent && taskId(item.parent),
    ...item.fields,
  };
}

/** An agent sees only its own task's spec, and a child's often makes no sense without its parent's. */
function specOf(item: Placed): string | undefined {
  if (!isOpen(item) || item.isFeature || item.text === '') return item.text || undefined;
  const context = item.ancestors.slice(0, 3).map(({ title, text }) => {
    const shown =
      text.length > CONTEXT_LENGTH ? `${text.slice(0, CONTEXT_LENGTH).replace(/[\ud800-\udbff]$/, '')}…` : text;
    return `## For context: this is one part of "${oneLine(title, TITLE_LENGTH)}"\n\n${shown}`.trim();
  });
  // The plan file is all that lasts of an import.
  const hold = isHeld(item) ? [`Held back when it was imported: ${whyHeld(item)}.`] : [];
  return [...hold, item.text, ...context].join('\n\n');
}
