import * as z from 'zod';
import { FleetError } from '../../errors.ts';
import { oneLine } from '../../text/format.ts';
import { shellWord } from '../../text/shell-quote.ts';
import { quoted, suggestion } from '../../text/spelling.ts';
import { choice, isRecord } from '../fields.ts';
import { check, hasAnyKey, key, optionalList, optionalText, record, word } from './json.ts';
import { isOpen, noteOn, sections, type ImportedItem, type ImportSource } from './source.ts';

const PRIORITIES = ['critical', 'high', 'medium', 'low'] as const;
const STATUSES = new Map<string, ImportedItem['status']>([
  ['pending', 'open'],
  ['in_progress', 'taken'],
  ['review', 'taken'],
  ['done', 'done'],
  ['completed', 'done'],
  ['cancelled', 'dropped'],
]);

const fields = {
  id: key,
  title: key,
  description: optionalText,
  details: optionalText,
  testStrategy: optionalText,
  acceptanceCriteria: optionalText,
  status: word.nullish(),
  priority: choice(PRIORITIES).nullish(),
  dependencies: optionalList(key),
};

type TaskmasterTask = z.output<z.ZodObject<typeof fields>> & { subtasks: TaskmasterTask[] };

const taskSchema: z.ZodType<TaskmasterTask> = record({ ...fields, subtasks: optionalList(z.lazy(() => taskSchema)) });
const tagSchema = record({ tasks: optionalList(taskSchema) });

const tasksIn = (value: unknown): unknown[] => (isRecord(value) && Array.isArray(value.tasks) ? value.tasks : []);

/** A file from before tags looks like a Fleet plan. A faulty Fleet plan must not be taken for one. */
export function isTaskmaster(json: unknown): json is Record<string, unknown> {
  if (!isRecord(json)) return false;
  if (!Array.isArray(json.tasks)) return Object.values(json).some((tag) => hasAnyKey(tag, 'tasks'));
  const isFleet =
    hasAnyKey(json, 'name', 'goal', 'defaults') || json.tasks.some((task) => hasAnyKey(task, 'spec', 'needs'));
  return !isFleet && json.tasks.some((task) => hasAnyKey(task, 'status', 'details', 'subtasks'));
}

export function readTaskmaster(json: Record<string, unknown>, file: string, wanted: string | undefined): ImportSource {
  const tags = Array.isArray(json.tasks) ? { master: json } : json;
  const tag = chooseTag(tags, file, wanted);
  const closed: string[] = [];
  const familyOf = (task: TaskmasterTask, item: ImportedItem): ImportedItem[] => [
    item,
    ...task.subtasks.flatMap((own) => {
      const subtask = { ...own, priority: own.priority ?? task.priority };
      const child = subtaskOf(subtask, item);
      // Taskmaster never returns to the subtasks of a closed task.
      if (isOpen(child) && !isOpen(item)) {
        child.status = item.status;
        closed.push(child.id);
      }
      return familyOf(subtask, child);
    }),
  ];
  const items = check(tagSchema, tags[tag], file).tasks.flatMap((task) => familyOf(task, itemOf(task)));
  return {
    name: tag === 'master' ? 'taskmaster' : tag,
    goal: 'Finish the open tasks of this project.',
    items,
    notes: noteOn('These subtasks are open, but count as closed because their task is', closed),
  };
}

function chooseTag(tags: Record<string, unknown>, file: string, wanted: string | undefined): string {
  const filled = Object.keys(tags).filter((tag) => tasksIn(tags[tag]).length > 0);
  const [first, second] = filled;
  if (first === undefined) throw new FleetError(`${file}: the file has no tasks`);
  if (wanted !== undefined && !filled.includes(wanted))
    throw new FleetError(`${file}: no tasks have the tag ${quoted(wanted)}; ${suggestion(wanted, filled)}`);
  if (wanted === undefined && second !== undefined) {
    throw new FleetError(
      `${file}: an epic takes the tasks of one tag, and the file has ${oneLine(filled.join(', '), 300)}`,
      `Choose one: --tag ${shellWord(oneLine(first))}`,
    );
  }
  return wanted ?? first;
}

function itemOf(task: TaskmasterTask): ImportedItem {
  const status = STATUSES.get(task.status ?? 'pending');
  return {
    id: task.id,
    title: task.title,
    text: sections(task.description, {
      Details: task.details,
      'Acceptance criteria': task.acceptanceCriteria,
      'Test strategy': task.testStrategy,
    }),
    status: status ?? 'open',
    needs: task.dependencies,
    holds: status ? [] : [`its status is ${quoted(task.status ?? '')}`],
    fields: { priority: PRIORITIES.indexOf(task.priority ?? 'medium') },
  };
}

/** Within a subtask, an id without a dot is a sibling's. */
function subtaskOf(subtask: TaskmasterTask, parent: ImportedItem): ImportedItem {
  const dotted = (id: string): string => (id.includes('.') ? id : `${parent.id}.${id}`);
  const item = itemOf(subtask);
  return { ...item, id: dotted(item.id), parent: parent.id, needs: item.needs.map(dotted) };
}
