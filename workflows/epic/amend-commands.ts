// A person amends the goal, and judges what the architect makes of that.
import type { CommandResult, EpicCommand } from '../../lib/domain/commands.ts';
import {
  addedBy,
  type Amendment,
  needsAfter,
  type PlanChange,
  type AmendmentProposal,
  proposalProblem,
  subjectOf,
} from '../../lib/domain/epic/amendment.ts';
import { amendmentApproved, amendmentChanged, replansDropped } from '../../lib/domain/epic/transitions.ts';
import { isSettled, newTask, type Task } from '../../lib/domain/task/task.ts';
import {
  amended,
  delayed,
  delayRequested,
  droppedByAmendment,
  needsReplaced,
} from '../../lib/domain/task/transitions.ts';
import { changeCheck } from './check-commands.ts';
import type { Epic } from './epic.ts';
import { whyBusy, withdraw } from './task-commands.ts';

export function amend(epic: Epic, { text, goal }: EpicCommand & { type: 'amend' }): CommandResult {
  const { id, phase, amendment } = epic.state;
  if (phase !== 'building') {
    const hint = phase === 'approval' ? `Send its framing back: fleet reject ${id} --note TEXT` : `fleet wait ${id}`;
    return { refused: `${id} has not begun to build, so there is nothing to amend yet.`, hint };
  }
  if (amendment) {
    return {
      refused: `${id} has an amendment open already.`,
      hint: `Add to ${amendment.proposal ? 'it' : 'its proposal, once that has come,'} with fleet reject ${id} --note TEXT, or: fleet amend ${id} --withdraw`,
    };
  }
  epic.apply(amendmentChanged, { text, goal, notes: [] });
  epic.record({ type: 'amendment', stage: 'asked', text });
  return {};
}

export function withdrawAmendment(epic: Epic): CommandResult {
  const { id, amendment } = epic.state;
  if (!amendment) return { refused: `${id} has no open amendment.` };
  epic.apply(amendmentChanged, undefined);
  epic.record({ type: 'amendment', stage: 'withdrawn', text: amendment.text });
  return {};
}

export function rejectProposal(epic: Epic, { proposal, notes, ...amendment }: Amendment, note: string): CommandResult {
  epic.apply(amendmentChanged, { ...amendment, notes: [...notes, note], rejected: proposal });
  epic.record({ type: 'framing_rejected', note });
  return {};
}

export function approveProposal(epic: Epic, amendment: Amendment, proposal: AmendmentProposal): CommandResult {
  const { state, graph } = epic;
  const problem = proposalProblem(graph.tasks, state.checks, proposal);
  if (problem) {
    epic.apply(amendmentChanged, { ...amendment, proposal: undefined });
    const refused = `The epic has changed since this was proposed, so the architect looks again. ${problem}`;
    return { refused, hint: `fleet wait ${state.id}` };
  }
  const subjects = proposal.changes.flatMap((change) => graph.find(subjectOf(change)) ?? []);
  const busy = subjects.map((task) => whyBusy(epic, task)).find(Boolean);
  if (busy) return busy;

  epic.apply(amendmentApproved, amendment.goal, proposal);
  epic.record({ type: 'amendment', stage: 'approved', text: amendment.text });
  for (const id of new Set(proposal.droppedChecks)) changeCheck(epic, { type: 'check_drop', id });
  for (const check of proposal.checks)
    changeCheck(epic, { type: state.checks.some(({ id }) => id === check.id) ? 'check_edit' : 'check_add', check });
  changePlan(epic, proposal.changes);
  return {};
}

function changePlan(epic: Epic, changes: PlanChange[]): void {
  const { graph } = epic;
  const record = (task: string, change: string): void =>
    epic.record({ type: 'task_changed', task, change, by: 'architect' });
  for (const { id } of graph.add(addedBy(changes).map((draft) => newTask(draft)))) record(id, 'added');
  // All at once, since the graph may have a cycle while only some of them are made.
  const needs = graph.tasks
    .filter((task) => !isSettled(task))
    .map((task) => [task, needsAfter(task, changes)] as const);
  const moved = needs.filter(([task, list]) => list.join() !== task.needs.join());
  for (const [task] of moved) graph.update(task, needsReplaced([]));
  for (const [task, list] of moved) graph.update(task, needsReplaced(list));

  for (const change of changes) {
    const task = graph.get(subjectOf(change));
    if (isSettled(task) || change.action === 'add') continue;
    epic.apply(replansDropped, [task.id]);
    if (change.action === 'drop') withdraw(epic, task);
    graph.update(task, change.action === 'drop' ? droppedByAmendment(change.why) : amended(task, change.task));
    record(task.id, change.action === 'drop' ? 'dropped' : 'respecified');
  }
  for (const [task] of moved) delayIfBlocked(epic, task);
}

/** Work that was begun is on a commit that lacks what the task now needs. A running attempt goes on to its end first. */
function delayIfBlocked(epic: Epic, task: Task): void {
  const { graph, state } = epic;
  if (!['ready', 'in_progress'].includes(task.state) || graph.isFeature(task) || graph.blockedBy(task).length === 0)
    return;
  const running = epic.children.attemptAt(task.id);
  if (running && !running.cancelled) return graph.update(task, delayRequested());
  const queued = state.queue.find((change) => change.task === task.id);
  withdraw(epic, task);
  graph.update(task, delayed(task, queued?.author?.attempt ?? task.suspended, queued?.revision.commit));
}
