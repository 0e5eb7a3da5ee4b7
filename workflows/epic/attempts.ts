// What the end of an attempt means for its task.
import { uuid4 } from '@temporalio/workflow';
import { newAsk, newToken } from '../../lib/core/mail.ts';
import type { Red } from '../../lib/core/policy.ts';
import { signatureOf } from '../../lib/core/signature.ts';
import { afterFailure, type Consequence, MAX_ASKS } from '../../lib/core/strikes.ts';
import type { Task } from '../../lib/core/task.ts';
import { tail } from '../../lib/core/text.ts';
import { addUsage } from '../../lib/core/usage.ts';
import type { Ended } from '../contract.ts';
import type { Epic } from './epic.ts';
import { proposeReplan } from './replans.ts';
import { type Child, isRepairing } from './state.ts';
import { rememberGreen } from './wave-gate.ts';

/** Different tasks in a row that must fail in one way before the environment is suspected. */
const SUSPICIOUS_STREAK = 3;

export function attemptEnded(epic: Epic, child: Child & { kind: 'attempt' }, report: Ended): void {
  const { state, board } = epic;
  const { result, progress, spend, spans = [] } = report;
  const task = board.get(child.task);
  const about = { task: task.id, attempt: child.attempt, spans };
  const { legs = 0, asks = 0 } = task.suspended ?? {};
  const suspended = progress && { ...progress, base: child.base, legs: legs + 1, asks };
  const commit = progress?.thread.edits?.commit;
  const stopped = (reason: string): void => epic.record({ type: 'attempt_stopped', ...about, reason });

  epic.spend('worker', spend);
  board.update(task, { spend: addUsage(task.spend, spend), suspended: undefined });
  // Whoever recalled it has already said what becomes of the task.
  if (child.recalled) return stopped('It was stopped.');

  switch (result.kind) {
    case 'passed':
      epic.record({ type: 'attempt_passed', ...about });
      if (child.settings === state.settings) rememberGreen(state, result.change.revision.tree, result.gates);
      state.queue.push({ ...result.change, task: task.id, order: child.order });
      if (!state.suspectsEnvironment) state.streak = undefined;
      return;
    case 'failed': {
      const signature = signatureOf(result.red.reason);
      if (signature === state.pause?.signature) break;
      epic.record({ type: 'attempt_failed', ...about, ...result.red, signature });
      return fail(epic, task, result.red, signature, commit);
    }
    case 'blocked':
      stopped(`Blocked: ${result.why}`);
      return handOver(epic, task, `Its agent is blocked: ${result.why}`);
    case 'asked':
      stopped(`It asks: ${result.question.question}`);
      if (!suspended || ++suspended.asks >= MAX_ASKS) {
        return handOver(
          epic,
          task,
          `Its agent asked ${MAX_ASKS} questions, the last being: ${result.question.question}`,
        );
      }
      board.update(task, { suspended, reason: `It asks: ${result.question.question}` });
      return void epic.mailbox.open(newAsk(newToken(uuid4()), epic.nodeOf(task), result.question, true, Date.now()));
    case 'displaced':
      stopped(result.reason);
      return board.update(task, { state: 'ready', suspended, reason: result.reason });
    case 'halted':
      stopped(result.reason);
      return board.update(task, { state: 'ready', suspended, reason: 'It goes on when the epic does.' });
    default:
      break;
  }
  stopped('It was cut short through no fault of its own.');
  board.update(task, { state: 'ready', reason: '' });
}

/** Applies a failure or a demotion, and the escalation that it may bring. */
export function charge(epic: Epic, task: Task, { change, escalation }: Consequence): void {
  epic.board.update(task, change);
  if (!escalation) return;
  const { mode } = task;
  handOver(epic, task, `It ${escalation}. ${task.reason}`);
  if (mode === 'manual') return;
  epic.board.update(task, { escalatedFrom: mode });
  proposeReplan(epic, task);
}

function handOver(epic: Epic, task: Task, reason: string): void {
  epic.board.update(task, { state: 'spec_needed', mode: 'manual', reason });
  epic.record({ type: 'task_escalated', task: task.id, reason });
}

function fail(epic: Epic, task: Task, red: Red, signature: string, commit: string | undefined): void {
  const { state } = epic;
  charge(
    epic,
    task,
    afterFailure(task, { kind: 'failed', reason: red.reason, commit }, signature, state.policy.attempts),
  );
  proposeReplan(epic, task);

  state.signatures[signature] = (state.signatures[signature] ?? 0) + 1;
  if (state.signatures[signature] === 2) {
    const text = `Agents have twice failed the ${red.gate} check in this way. Look for it before you stop:\n${tail(red.reason, 600)}`;
    epic.record({ type: 'lesson_proposed', signature, text });
  }

  // Running the gates on the head says nothing about an agent's crash or a change that is too wide.
  const comparable = red.gate !== 'agent' && red.gate !== 'scope' && !isRepairing(state);
  if (state.streak?.signature === signature) state.streak.tasks.push(task.id);
  else if (!state.suspectsEnvironment) state.streak = comparable ? { signature, tasks: [task.id] } : undefined;
  state.suspectsEnvironment = new Set(state.streak?.tasks).size >= SUSPICIOUS_STREAK;
}
