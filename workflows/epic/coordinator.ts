// The quick half of an epic. It never waits for an effect, so commands are answered and slots are filled at once.
import { condition, setHandler } from '@temporalio/workflow';
import { type Report, statusQuery } from '../contract.ts';
import { announce } from './announce.ts';
import { attemptEnded, countRed } from './attempt-results.ts';
import { handleCommand } from './commands.ts';
import { dispatch } from './dispatch.ts';
import type { Epic } from './epic.ts';
import { returnOutdated } from './barrier/outdated.ts';
import { replanEnded, startReplan } from './planning/replans.ts';
import { reviewEnded, startReview } from './review/wave-review.ts';
import { statusOf } from './status.ts';
import { budgetOf, isLanding } from './state.ts';
import { supervisorActivities } from '../shared/activities.ts';

/** Children in a row that may vanish before a person is told. */
const MAX_LOST = 10;

export const isSteady = (epic: Epic): boolean => !epic.stirred && epic.inbox.isEmpty && epic.state.reports.length === 0;

export async function coordinate(epic: Epic): Promise<never> {
  const { state } = epic;
  setHandler(statusQuery, () => ({
    ...(state.announced ?? statusOf(epic)),
    instanceId: state.instanceId,
    batch: epic.mirror.batch,
  }));
  for (;;) {
    await condition(() => !isSteady(epic));
    for (const report of state.reports.splice(0)) handleReport(epic, report);
    for (const envelope of epic.inbox.take()) handleCommand(epic, envelope);
    returnOutdated(
      epic,
      state.queue.filter((candidate) => !epic.atBarrier.includes(candidate) && !isLanding(state, candidate.task)),
    );
    startReplan(epic);
    dispatch(epic);
    startReview(epic);
    if (!state.ending) announce(epic, statusOf(epic));
    epic.stirred = false;
  }
}

function handleReport(epic: Epic, report: Report): void {
  const { state, graph } = epic;
  const child = state.children.find(({ id }) => id === report.child);
  if (!child) return;
  if (report.type === 'delivered') return epic.mailbox.delivered(report.messages, report.tier);
  if (report.type === 'fallback') {
    const { agent, fallback, reason } = report;
    return epic.record({
      type: 'agent_fallback',
      agent,
      fallback,
      reason,
      task: 'task' in child ? child.task : undefined,
    });
  }
  if (report.type === 'repair') {
    if (child.kind !== 'attempt') return;
    const { round, gate, reason } = report;
    epic.record({ type: 'attempt_repair', task: child.task, attempt: child.attempt, round, gate, reason });
    return countRed(epic, { gate, reason });
  }
  if (report.type === 'waiting') {
    if (child.kind !== 'attempt' || child.recalled) return;
    const { reason } = report;
    graph.update(graph.get(child.task), { reason });
    if (reason) epic.record({ type: 'attempt_waiting', task: child.task, attempt: child.attempt, reason });
    return;
  }

  const { result } = report;
  epic.childWorkflows.remove(child);
  state.lost = result.kind === 'lost' ? state.lost + 1 : 0;
  // One that met a budget which has been raised since simply starts again.
  const wasRaised = (child.budget ?? Infinity) < (budgetOf(state) ?? Infinity);
  if (result.kind === 'needs_user' && !child.recalled && !wasRaised)
    epic.pause({ reason: result.reason, hint: result.hint, by: 'fleet' });
  if (result.kind === 'lost') {
    void epic.background.add(() => supervisorActivities(`Stop what ${child.id} left`).stopJob(epic.job(child.folder)));
    if (state.lost >= MAX_LOST)
      epic.pause({ reason: `${state.lost} workflows in a row closed without a report.`, by: 'fleet' });
  }
  if (child.kind === 'attempt') attemptEnded(epic, child, report);
  else if (child.kind === 'review') reviewEnded(epic, child.landed, report);
  else replanEnded(epic, child.task, report);
}
