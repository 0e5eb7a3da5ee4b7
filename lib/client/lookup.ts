// From the names that people type to the journal's records.
import type { EpicCheck } from '../domain/epic/checks.ts';
import { architectNode, parseTaskNode } from '../domain/ids.ts';
import { type EpicRecord, hasEnded, isClosed, type NodeRecord } from '../domain/records.ts';
import { isSettled, type Task } from '../domain/task/task.ts';
import { FleetError } from '../errors.ts';
import type { Journal } from '../journal/journal.ts';
import { suggestion } from '../text/spelling.ts';

/** A task or a spawned node, as somewhere to send messages. */
export interface Addressee {
  id: string;
  instanceId: string;
  /** Why it takes no messages, if it does not. */
  closed?: string;
}

export const findEpic = (journal: Journal, id: string): EpicRecord | undefined => journal.epic(id);

export const findNode = (journal: Journal, id: string): NodeRecord | undefined =>
  journal.list('node').findLast((node) => node.id === id);

export function requireEpic(journal: Journal, id: string): EpicRecord {
  return findEpic(journal, id) ?? unknown('epic', id, journal.epics());
}

export function requireTask(journal: Journal, { instanceId }: EpicRecord, id: string): Task {
  return journal.find('task', instanceId, id) ?? unknown('task', id, journal.list('task', instanceId));
}

export function requireCheck({ checks = [] }: EpicRecord, id: string): EpicCheck {
  return checks.find((check) => check.id === id) ?? unknown('check', id, checks);
}

/** The task that a command's arguments name, if they name one. It must have had that attempt. */
export function selectTask(journal: Journal, epic: string, id?: string, attempt?: number): Task | undefined {
  const task = id === undefined ? undefined : requireTask(journal, requireEpic(journal, epic), id);
  if (attempt === undefined) return task;
  if (!task) throw new FleetError('--attempt needs a task.');
  if (attempt > task.attempts) throw new FleetError(`${id} has no attempt ${attempt}; it has had ${task.attempts}.`);
  return task;
}

export function requireAddressee(journal: Journal, id: string): Addressee {
  const because = (what: string, state: string): string =>
    `${what} is ${state}, so ${what === id ? 'it' : id} takes no more messages.`;
  const named = parseTaskNode(id);
  if (!named) {
    const { instanceId, state } = findNode(journal, id) ?? unknown('node', id, journal.list('node'));
    return { id, instanceId, closed: hasEnded(state) ? because(id, state) : undefined };
  }
  const epic = requireEpic(journal, named.epic);
  if (id === architectNode(epic.id) && journal.list('task', epic.instanceId).length === 0)
    return { id, instanceId: epic.instanceId, closed: isClosed(epic.state) ? because(epic.id, epic.state) : undefined };
  const task = requireTask(journal, epic, id.slice(named.epic.length + 1));
  const closed = isClosed(epic.state)
    ? because(epic.id, epic.state)
    : isSettled(task)
      ? because(id, task.state)
      : undefined;
  return { id, instanceId: epic.instanceId, closed };
}

function unknown(kind: string, id: string, known: { id: string }[]): never {
  const ids = known.map((each) => each.id);
  const others = ids.length > 0 ? `; ${suggestion(id, ids)}` : '.';
  throw new FleetError(`There is no ${kind} ${id}${others}`, 'See what there is: fleet status');
}
