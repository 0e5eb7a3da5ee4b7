// What the end of an attempt means for its task.
import { uuid4 } from '@temporalio/workflow';
import { signatureOf } from '../../lib/domain/attempt/failure-signature.ts';
import { lessonFor } from '../../lib/domain/attempt/lessons.ts';
import { withNewSpec } from '../../lib/domain/attempt/progress.ts';
import { disputedCheck } from '../../lib/domain/epic/checks.ts';
import { STALE_BASE } from '../../lib/domain/epic/speculation.ts';
import type { Child } from '../../lib/domain/epic/state.ts';
import { changeQueued, gatesPassed, signatureSeen, spent, taskFailed } from '../../lib/domain/epic/transitions.ts';
import { newAsk, newToken } from '../../lib/domain/messages.ts';
import type { Red } from '../../lib/domain/policy.ts';
import { keepsCheck, type Task } from '../../lib/domain/task/task.ts';
import {
  asked,
  attemptEnded,
  blocked,
  type Consequence,
  delayed,
  disputed,
  escalated,
  failed,
  foundUnchanged,
  handedToPerson,
  MAX_ASKS,
  permissionRequested,
  requeued,
  type TaskUpdate,
} from '../../lib/domain/task/transitions.ts';
import type { ChildResult } from '../contract.ts';
import { forPresentSpec, hasQueuedMail } from './barrier/outdated.ts';
import type { Epic } from './epic.ts';
import { proposeReplan } from './planning/replans.ts';

export function handleAttemptResult(epic: Epic, child: Child & { kind: 'attempt' }, report: ChildResult): void {
  const { state, graph } = epic;
  const { result, progress, spend, reviewSpend, spans = [] } = report;
  const task = graph.get(child.task);
  const about = { task: task.id, attempt: child.attempt, spans };
  const { dispatches = 0, asks = 0 } = task.suspended ?? {};
  const attempt = progress && { ...progress, base: child.base, dispatches: dispatches + 1, asks };
  const suspended = attempt && forPresentSpec(task, { attempt, spec: child.spec });
  const commit = progress?.thread.edits?.commit;
  const stop = (reason: string, update: TaskUpdate = {}): void => {
    epic.record({ type: 'attempt_stopped', ...about, reason });
    graph.update(task, update);
  };
  const block = (why: string): void => {
    stop(`Blocked: ${why}`, blocked(task, why, commit));
    // The architect looks first. A person is told only if the architect cannot help.
    if (!proposeReplan(epic, task)) recordEscalation(epic, task);
  };

  epic.apply(spent, 'worker', spend);
  if (reviewSpend) epic.apply(spent, 'reviewer', reviewSpend);
  graph.update(task, attemptEnded(task, spend, spans));
  // Whoever cancelled it has already said what becomes of the task.
  if (child.cancelled) return stop('It was stopped.');
  if (task.isDelayed) return stop('It waits for work that it now needs.', delayed(task, suspended));
  if (suspended && ['passed', 'unchanged', 'permission'].includes(result.kind) && hasQueuedMail(epic, task))
    return stop('A message came for it.', requeued(suspended));
  if (suspended && result.kind !== 'asked' && child.spec !== task.spec)
    return stop('Its spec was changed.', requeued(suspended));
  if (suspended && result.kind !== 'asked' && child.check !== task.check)
    return stop('Its check was changed.', requeued(withNewSpec(suspended)));

  switch (result.kind) {
    case 'passed': {
      const { change, gates, flags } = result;
      const author = attempt && { attempt, spec: child.spec };
      epic.record({ type: 'attempt_passed', ...about });
      epic.apply(gatesPassed, change.revision.tree, gates, child.settings);
      return epic.apply(changeQueued, { ...change, task: task.id, order: child.order, flags, author });
    }
    case 'unchanged':
      epic.record({ type: 'attempt_passed', ...about });
      epic.record({ type: 'task_unchanged', task: task.id, reason: result.why });
      return graph.update(task, foundUnchanged(result.why));
    case 'permission': {
      const { paths, reason } = result.request;
      stop('It needs permission.', permissionRequested(suspended, result.request));
      return epic.record({ type: 'permission_needed', task: task.id, paths, reason });
    }
    case 'failed': {
      const { red } = result;
      const signature = signatureOf(red.reason);
      if (signature === state.pause?.signature) break;
      epic.record({ type: 'attempt_failed', ...about, ...red, signature });
      if (!progress?.rounds?.some((round) => round.signature === signature)) countRed(epic, red);
      recordFailure(epic, task, failed(task, { kind: 'failed', reason: red.reason, commit }, signature, state.policy));
      proposeReplan(epic, task);
      return epic.apply(taskFailed, task.id, red, signature);
    }
    case 'disputed': {
      const [check, why] = [disputedCheck(state.checks, task, result.why), `A check is wrong: ${result.why}`];
      // The architect may mend a check that a model wrote and no person approved.
      if (!check && !keepsCheck(task)) return block(why);
      stop(why, disputed(suspended, check, result.why));
      return recordEscalation(epic, task);
    }
    case 'blocked':
      return block(result.why);
    case 'asked': {
      const { question } = result.question;
      if (suspended && asks + 1 < MAX_ASKS) {
        stop(`It asks: ${question}`, asked(suspended, question));
        return void epic.mailbox.open(newAsk(newToken(uuid4()), epic.nodeOf(task), result.question, true, Date.now()));
      }
      stop(
        `It asks: ${question}`,
        handedToPerson(`Its agent asked ${MAX_ASKS} questions, the last being: ${question}`),
      );
      return recordEscalation(epic, task);
    }
    case 'displaced':
      return stop(result.reason, requeued(suspended, result.reason));
    case 'stale':
      return stop(STALE_BASE, requeued(suspended, STALE_BASE));
    case 'needs_user':
      return stop(result.reason, requeued(suspended, 'It goes on when the epic does.'));
    default:
      break;
  }
  stop('It was cut short through no fault of its own.', requeued(undefined));
}

/** Applies a failure or a demotion, and the escalation that it may bring. */
export function recordFailure(epic: Epic, task: Task, { update, escalation }: Consequence): void {
  epic.graph.update(task, update);
  if (!escalation) return;
  epic.graph.update(task, escalated(task, `It ${escalation}. ${task.reason}`));
  recordEscalation(epic, task);
  proposeReplan(epic, task);
}

/** A red that comes twice is worth a lesson. */
export function countRed(epic: Epic, red: Red): void {
  const signature = signatureOf(red.reason);
  epic.apply(signatureSeen, signature);
  if (epic.state.signatures[signature] === 2) epic.record({ type: 'lesson_proposed', signature, text: lessonFor(red) });
}

function recordEscalation(epic: Epic, { id, reason }: Task): void {
  epic.record({ type: 'task_escalated', task: id, reason });
}
