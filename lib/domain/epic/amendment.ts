// A change of the goal in the middle of an epic. The architect proposes what it touches, and a person approves that.
import { LIMITS } from '../../config/limits.ts';
import type { BlobId } from '../ids.ts';
import { graphProblem } from '../task/graph-validation.ts';
import { isSettled, type Task, type TaskDraft } from '../task/task.ts';
import type { CheckDraft } from './checks.ts';
import type { Framing } from './reviews.ts';

export type PlanChange = { why: string } & (
  | { action: 'add' | 'change'; task: TaskDraft }
  /** What has landed stays in history, so a new task changes it or takes it out. */
  | { action: 'redo'; id: string; task: TaskDraft }
  | { action: 'drop'; id: string }
);

export interface AmendmentProposal {
  framing: Framing;
  changes: PlanChange[];
  /** New ones, and those that replace one with the same id. */
  checks: CheckDraft[];
  droppedChecks: string[];
}

export interface Amendment {
  text: string;
  /** The goal with the amendment. */
  goal: BlobId;
  /** The person's notes on the proposals that they sent back, and the last of those. */
  notes: string[];
  rejected?: AmendmentProposal;
  /** Set while it waits for approval. */
  proposal?: AmendmentProposal;
}

type Placed = Pick<Task, 'id' | 'state' | 'needs' | 'parent'> & Partial<Pick<Task, 'mode'>>;

export const subjectOf = (change: PlanChange): string => ('id' in change ? change.id : change.task.id);

export const addedBy = (changes: PlanChange[]): TaskDraft[] =>
  changes.flatMap((change) => (change.action === 'add' || change.action === 'redo' ? change.task : []));

export function checksAfter<C extends CheckDraft>(checks: C[], proposal: AmendmentProposal): (C | CheckDraft)[] {
  const gone = [...proposal.droppedChecks, ...proposal.checks.map(({ id }) => id)];
  return [...checks.filter(({ id }) => !gone.includes(id)), ...proposal.checks];
}

/** What an open task needs after the changes. One that builds on a task which is redone waits for that too. */
export function needsAfter(task: Placed, changes: PlanChange[]): string[] {
  const change = changes.find((each) => each.action === 'change' && each.task.id === task.id);
  const { needs } = change && 'task' in change ? change.task : task;
  const redone = changes.flatMap((each) =>
    each.action === 'redo' && needs.includes(each.id) && each.task.id !== task.id ? each.task.id : [],
  );
  return [...new Set([...needs, ...redone])];
}

/** Why the proposal does not fit the epic as it is. */
export function proposalProblem(
  tasks: Placed[],
  checks: CheckDraft[],
  proposal: AmendmentProposal,
): string | undefined {
  const unknown = proposal.droppedChecks.find((id) => !checks.some((check) => check.id === id));
  if (unknown) return `There is no check ${unknown} to drop.`;
  if (checksAfter(checks, proposal).length > LIMITS.checks) return `An epic may have ${LIMITS.checks} checks.`;
  return subjectProblem(tasks, proposal.changes) ?? planProblem(tasks, proposal.changes);
}

function subjectProblem(tasks: Placed[], changes: PlanChange[]): string | undefined {
  const features = new Set(tasks.map(({ parent }) => parent));
  const stray = addedBy(changes).find(({ parent }) => !features.has(parent) && tasks.some(({ id }) => id === parent));
  if (stray) return `Task ${stray.id} has the parent ${stray.parent}, which is not a feature.`;
  for (const change of changes) {
    const id = subjectOf(change);
    if (changes.filter((other) => subjectOf(other) === id).length > 1) return `Task ${id} has two actions.`;
    if ('task' in change && !change.task.spec) return `Task ${change.task.id} has no spec.`;
    if (change.action === 'add') continue;
    const task = tasks.find((each) => each.id === id);
    if (!task || features.has(id) || task.state === 'dropped') return `There is no task ${id} to ${change.action}.`;
    if (change.action === 'redo' && task.state !== 'done') return `Task ${id} is not done, so change it instead.`;
    if (change.action !== 'redo' && task.state === 'done') return `Task ${id} is done, so it can only be redone.`;
    if (change.action === 'change' && change.task.mode === 'manual' && task.mode !== 'manual')
      return `A change cannot make task ${id} manual. Drop it, and add a manual task.`;
  }
  return undefined;
}

function planProblem(tasks: Placed[], changes: PlanChange[]): string | undefined {
  const dropped = new Set(changes.flatMap((change) => (change.action === 'drop' ? change.id : [])));
  const after = [...tasks, ...addedBy(changes)].map((task): Placed => {
    if (dropped.has(task.id)) return { ...task, state: 'dropped' };
    return isSettled(task) ? task : { ...task, needs: needsAfter(task, changes) };
  });
  if (after.length > LIMITS.tasks) return `An epic may have ${LIMITS.tasks} tasks.`;
  const live = new Set(after.flatMap(({ id, state }) => (state === 'dropped' ? [] : id)));
  for (const task of after.filter((each) => !isSettled(each))) {
    const before = tasks.find(({ id }) => id === task.id)?.needs ?? [];
    const missing = task.needs.find((need) => dropped.has(need) || (!live.has(need) && !before.includes(need)));
    if (missing) return `Task ${task.id} needs ${missing}, which does not exist or is dropped.`;
  }
  const found = graphProblem(after);
  return found && `task ${found.task}: ${found.problem}`;
}
