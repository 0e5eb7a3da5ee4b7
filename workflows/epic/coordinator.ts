// The half of an epic that never waits for an effect, so commands are answered and slots are filled at once.
import { setHandler } from '@temporalio/workflow';
import { budgetOf, type Child, isLanding } from '../../lib/domain/epic/state.ts';
import { childEnded, paused, slotChanged } from '../../lib/domain/epic/transitions.ts';
import { attemptWaits } from '../../lib/domain/task/transitions.ts';
import { type ChildResult, type Report, statusQuery } from '../contract.ts';
import { activities } from '../shared/activities.ts';
import { announce } from './announce.ts';
import { countRed, handleAttemptResult } from './attempt-results.ts';
import { returnOutdated } from './barrier/outdated.ts';
import { handleCommand } from './commands.ts';
import { dispatch } from './dispatch.ts';
import type { Epic } from './epic.ts';
import { handleReplanResult, startReplan } from './planning/replans.ts';
import { handleReviewResult, startReview } from './review/wave-review.ts';
import { answerSlotRequests } from './slots.ts';
import { statusOf } from './status.ts';

/** Children in a row that may vanish before a person is told. */
const MAX_LOST = 10;

export function coordinate(epic: Epic): Promise<never> {
  const { state } = epic;
  setHandler(statusQuery, () => ({
    ...(state.announced ?? statusOf(epic)),
    instanceId: state.instanceId,
    batch: epic.journal.batch,
  }));
  return epic.onEveryChange(() => {
    for (const report of epic.children.takeReports()) handleReport(epic, report);
    for (const envelope of epic.inbox.take()) handleCommand(epic, envelope);
    const waiting = state.queue.filter((change) => !state.atBarrier.includes(change) && !isLanding(state, change.task));
    returnOutdated(epic, waiting);
    startReplan(epic);
    answerSlotRequests(epic);
    dispatch(epic);
    startReview(epic);
    if (!state.ending) announce(epic, statusOf(epic));
  });
}

function handleReport(epic: Epic, report: Report): void {
  const child = epic.state.children.find(({ id }) => id === report.child);
  if (!child) return;
  if (report.type === 'ended') return handleResult(epic, child, report);
  if (report.type === 'delivered') return epic.mailbox.delivered(report.messages, report.tier);
  if (report.type === 'fallback') {
    const { agent, fallback, reason } = report;
    const task = 'task' in child ? child.task : undefined;
    return epic.record({ type: 'agent_fallback', agent, fallback, reason, task });
  }
  if (child.kind !== 'attempt') return;
  if (report.type === 'slot') return epic.apply(slotChanged, child.id, report.slot);
  const { task, attempt } = child;
  const { reason } = report;
  if (report.type === 'repair') {
    epic.record({ type: 'attempt_repair', task, attempt, round: report.round, gate: report.gate, reason });
    countRed(epic, report);
  } else if (!child.cancelled) {
    epic.graph.update(epic.graph.get(task), attemptWaits(reason));
    if (reason) epic.record({ type: 'attempt_waiting', task, attempt, reason });
  }
}

function handleResult(epic: Epic, child: Child, report: ChildResult): void {
  const { state } = epic;
  const { result } = report;
  epic.apply(childEnded, child.id, result.kind === 'lost');
  // One that met a budget which has been raised since simply starts again.
  const wasRaised = (child.budget ?? Infinity) < (budgetOf(state) ?? Infinity);
  if (result.kind === 'needs_user' && !child.cancelled && !wasRaised)
    epic.apply(paused, { reason: result.reason, hint: result.hint, by: 'fleet' });
  if (result.kind === 'lost')
    void epic.background.add(() => activities(`Stop what ${child.id} left`).stopJob(epic.job(child.folder)));
  if (state.lost >= MAX_LOST)
    epic.apply(paused, { reason: `${state.lost} workflows in a row closed without a report.`, by: 'fleet' });

  if (child.kind === 'attempt') handleAttemptResult(epic, child, report);
  else if (child.kind === 'review') handleReviewResult(epic, child.landed, report);
  else handleReplanResult(epic, child.task, report);
}
