// What the end of an attempt means for its task.
import { uuid4 } from '@temporalio/workflow';
import { newAsk, newToken } from '../../lib/domain/messages.ts';
import type { Red } from '../../lib/domain/policy.ts';
import { signatureOf } from '../../lib/domain/attempt/failure-signature.ts';
import { afterFailure, type Consequence, MAX_ASKS } from '../../lib/domain/task/transitions.ts';
import { noRetries, type LastFailure, type Task } from '../../lib/domain/task/task.ts';
import { addUsage } from '../../lib/domain/usage.ts';
import { lessonFor } from '../../lib/domain/attempt/lessons.ts';
import type { ChildResult } from '../contract.ts';
import type { Epic } from './epic.ts';
import { forPresentSpec, hasQueuedMail } from './barrier/outdated.ts';
import { proposeReplan } from './planning/replans.ts';
import { type Child, isRepairing } from './state.ts';
import { rememberGreen } from './barrier/wave-gate.ts';

/** Different tasks in a row that must fail in one way before the environment is suspected. */
const SUSPICIOUS_STREAK = 3;

export function attemptEnded(epic: Epic, child: Child & { kind: 'attempt' }, report: ChildResult): void {
  const { state, graph } = epic;
  const { result, progress, spend, reviewSpend, spans = [] } = report;
  const task = graph.get(child.task);
  const about = { task: task.id, attempt: child.attempt, spans };
  const { legs = 0, asks = 0 } = task.suspended ?? {};
  const attempt = progress && { ...progress, base: child.base, legs: legs + 1, asks };
  const suspended = attempt && forPresentSpec(task, { attempt, spec: child.spec });
  const commit = progress?.thread.edits?.commit;
  const stopped = (reason: string): void => epic.record({ type: 'attempt_stopped', ...about, reason });

  epic.spend('worker', spend);
  if (reviewSpend) epic.spend('reviewer', reviewSpend);
  graph.update(task, { spend: addUsage(task.spend, spend), suspended: undefined });
  // Whoever recalled it has already said what becomes of the task.
  if (child.recalled) return stopped('It was stopped.');
  const hasMail = ['passed', 'unchanged', 'permission'].includes(result.kind) && hasQueuedMail(epic, task);
  if (suspended && result.kind !== 'asked' && (hasMail || child.spec !== task.spec)) {
    stopped(hasMail ? 'A message came for it.' : 'Its spec was changed.');
    return graph.update(task, { state: 'ready', suspended, reason: '' });
  }

  switch (result.kind) {
    case 'passed': {
      const { change, gates, flags } = result;
      epic.record({ type: 'attempt_passed', ...about });
      if (child.settings === state.settings) rememberGreen(state, change.revision.tree, gates);
      const author = attempt && { attempt, spec: child.spec };
      state.queue.push({ ...change, task: task.id, order: child.order, flags, author });
      if (!state.suspectsEnvironment) state.streak = undefined;
      return;
    }
    case 'unchanged':
      epic.record({ type: 'attempt_passed', ...about });
      epic.record({ type: 'task_unchanged', task: task.id, reason: result.why });
      return graph.update(task, {
        ...{ state: 'done', retryCounts: noRetries(), lastFailure: undefined },
        ...{ noChange: result.why, reason: `There was nothing to do: ${result.why}` },
      });
    case 'permission': {
      const { paths, reason } = result.request;
      stopped('It needs permission.');
      epic.record({ type: 'permission_needed', task: task.id, paths, reason });
      return graph.update(task, { suspended, permission: result.request, reason: `It needs permission.\n${reason}` });
    }
    case 'failed': {
      const signature = signatureOf(result.red.reason);
      if (signature === state.pause?.signature) break;
      epic.record({ type: 'attempt_failed', ...about, ...result.red, signature });
      if (!progress?.rounds?.some((round) => round.signature === signature)) countRed(epic, result.red);
      return fail(epic, task, result.red, signature, commit);
    }
    case 'blocked':
      stopped(`Blocked: ${result.why}`);
      return block(epic, task, { kind: 'blocked', reason: result.why, commit });
    case 'asked':
      stopped(`It asks: ${result.question.question}`);
      if (!suspended || ++suspended.asks >= MAX_ASKS) {
        return escalate(
          epic,
          task,
          `Its agent asked ${MAX_ASKS} questions, the last being: ${result.question.question}`,
        );
      }
      graph.update(task, { suspended, reason: `It asks: ${result.question.question}` });
      return void epic.mailbox.open(newAsk(newToken(uuid4()), epic.nodeOf(task), result.question, true, Date.now()));
    case 'displaced':
      stopped(result.reason);
      return graph.update(task, { state: 'ready', suspended, reason: result.reason });
    case 'needs_user':
      stopped(result.reason);
      return graph.update(task, { state: 'ready', suspended, reason: 'It goes on when the epic does.' });
    default:
      break;
  }
  stopped('It was cut short through no fault of its own.');
  graph.update(task, { state: 'ready', reason: '' });
}

/** Applies a failure or a demotion, and the escalation that it may bring. */
export function recordFailure(epic: Epic, task: Task, { change, escalation }: Consequence): void {
  epic.graph.update(task, change);
  if (!escalation) return;
  const { mode } = task;
  escalate(epic, task, `It ${escalation}. ${task.reason}`);
  if (mode === 'manual') return;
  epic.graph.update(task, { escalatedFrom: mode });
  proposeReplan(epic, task);
}

/** A red that comes twice is worth a lesson. */
export function countRed(epic: Epic, red: Red): void {
  const { signatures } = epic.state;
  const signature = signatureOf(red.reason);
  signatures[signature] = (signatures[signature] ?? 0) + 1;
  if (signatures[signature] === 2) epic.record({ type: 'lesson_proposed', signature, text: lessonFor(red) });
}

function escalate(epic: Epic, task: Task, reason: string): void {
  epic.graph.update(task, { state: 'spec_needed', mode: 'manual', reason });
  epic.record({ type: 'task_escalated', task: task.id, reason });
}

/** The architect looks first. A person hears of it only if the architect cannot help. */
function block(epic: Epic, task: Task, lastFailure: LastFailure): void {
  const reason = `Its agent is blocked: ${lastFailure.reason}`;
  const escalatedFrom = task.mode === 'manual' ? undefined : task.mode;
  epic.graph.update(task, { state: 'spec_needed', mode: 'manual', escalatedFrom, lastFailure, reason });
  if (!proposeReplan(epic, task)) escalate(epic, task, reason);
}

function fail(epic: Epic, task: Task, red: Red, signature: string, commit: string | undefined): void {
  const { state } = epic;
  recordFailure(
    epic,
    task,
    afterFailure(task, { kind: 'failed', reason: red.reason, commit }, signature, state.policy),
  );
  proposeReplan(epic, task);

  // Running the gates on the head says nothing about an agent's crash or a change that is too wide.
  const comparable = red.gate !== 'agent' && red.gate !== 'scope' && !isRepairing(state);
  if (state.streak?.signature === signature) state.streak.tasks.push(task.id);
  else if (!state.suspectsEnvironment) state.streak = comparable ? { signature, tasks: [task.id] } : undefined;
  state.suspectsEnvironment = new Set(state.streak?.tasks).size >= SUSPICIOUS_STREAK;
}
