// What each of a person's commands does to an epic.
import {
  type BarrierCommand,
  type CommandResult,
  type Envelope,
  type EpicCommand,
  isMailCommand,
  isRefusal,
  type Refusal,
} from '../../lib/domain/commands.ts';
import { budgetOf, isSignoffConcluded, objectionsOf } from '../../lib/domain/epic/state.ts';
import {
  budgetRaised,
  ended,
  followingChanged,
  followRequested,
  framingApproved,
  framingRejected,
  paused,
  pushQueued,
  requestQueued,
  resumed,
  PLAN_REVIEW,
} from '../../lib/domain/epic/transitions.ts';
import { epicBranch, refName } from '../../lib/domain/ids.ts';
import { amend, approveProposal, rejectProposal, withdrawAmendment } from './amend-commands.ts';
import { changeCheck } from './check-commands.ts';
import type { Epic } from './epic.ts';
import { answerObjections } from './review/epic-gate.ts';
import { statusOf } from './status.ts';
import { changeTask, stopForUserCommit } from './task-commands.ts';

/** Undefined means that the verdict comes later. */
type ResultOrLater = CommandResult | undefined;

export function handleCommand(epic: Epic, envelope: Envelope): void {
  const reply = decide(epic, envelope);
  if (reply) epic.inbox.answer(envelope.id, reply);
}

function decide(epic: Epic, { id, instanceId, command }: Envelope): ResultOrLater {
  const { state } = epic;
  if (isMailCommand(command)) return epic.mailbox.handleCommand(command);
  if (state.ending) return { refused: `${state.id} is ${state.ending.state}.` };
  switch (command.type) {
    case 'approve':
    case 'reject':
      return judgeFraming(epic, command);
    case 'amend':
      return amend(epic, command);
    case 'amend_withdraw':
      return withdrawAmendment(epic);
    case 'follow':
      epic.apply(followRequested, command);
      return {};
    case 'unfollow':
      epic.apply(followingChanged, { isActive: false });
      return {};
    case 'pause':
      epic.apply(paused, { reason: 'You paused it. Running attempts finish, and no more start.', by: 'person' });
      return {};
    case 'resume':
      return resume(epic, command);
    case 'cancel':
      return void epic.apply(ended, { state: 'cancelled', reason: cancelled(epic), command: id });
    case 'merged':
      if (command.head !== state.head.commit) return { refused: `More has landed on ${epicBranch(state.id)} since.` };
      return void epic.apply(ended, { state: 'merged', reason: `It is in ${refName(state.base.ref)}.`, command: id });
    case 'check_add':
    case 'check_edit':
    case 'check_drop':
      return changeCheck(epic, command);
    case 'prepare_push':
      return void epic.apply(pushQueued, { id, instanceId, command });
    case 'sync':
    case 'prepare_merge':
    case 'task_land':
    case 'task_revert':
      return request(epic, { id, instanceId, command });
    default:
      return state.planned || state.phase === 'building' ? changeTask(epic, command) : notNow(epic, 'has no tasks yet');
  }
}

function notNow(epic: Epic, why: string): Refusal {
  const { state, next } = statusOf(epic);
  return { refused: `${epic.state.id} ${why}: it is ${state}.`, hint: next ?? `fleet wait ${epic.state.id}` };
}

function cancelled({ state }: Epic): string {
  const landed = state.head.commit !== state.base.commit;
  return `You cancelled it.${landed ? ` What had landed is still on ${epicBranch(state.id)}.` : ''}`;
}

function judgeFraming(epic: Epic, command: Extract<EpicCommand, { type: 'approve' | 'reject' }>): CommandResult {
  const { phase, framing, pause, amendment } = epic.state;
  if (amendment?.proposal && pause?.by !== 'fleet') {
    if (command.type === 'reject') return rejectProposal(epic, amendment, command.note);
    const result = approveProposal(epic, amendment, amendment.proposal);
    if (command.reviewPlan && !isRefusal(result)) epic.apply(paused, PLAN_REVIEW);
    return result;
  }
  if (phase !== 'approval' || !framing || pause) return notNow(epic, 'has no framing that waits for you');
  if (command.type === 'approve') epic.apply(framingApproved, command.reviewPlan);
  else {
    epic.apply(framingRejected, { framing, note: command.note });
    epic.record({ type: 'framing_rejected', note: command.note });
  }
  return {};
}

function resume(epic: Epic, { fix, reload, budget }: Extract<EpicCommand, { type: 'resume' }>): CommandResult {
  const { state } = epic;
  const { pause } = state;
  const noes = isSignoffConcluded(state) ? objectionsOf(state) : [];
  if (fix && !noes.some(({ spec }) => spec)) return notNow(epic, 'has no objection that could become a task');
  if (budget && (reload ?? state).policy.hasBudget) {
    return {
      refused: `The budget of ${state.id} is the one in fleet.yaml.`,
      hint: `Raise it there, then: fleet resume ${state.id} --reload`,
    };
  }
  if (budget && budget <= (budgetOf(state) ?? 0))
    return { refused: `${state.id} may spend ${budgetOf(state)} tokens already, and --budget only raises that.` };
  if (budget) epic.apply(budgetRaised, budget);
  if (budget && !pause) return {};
  if (!pause && !reload && noes.length === 0) {
    return statusOf(epic).next ? notNow(epic, 'is not paused') : { note: 'It was not paused.' };
  }

  if (fix) answerObjections(epic);
  epic.apply(resumed, reload);
  return {};
}

function request(epic: Epic, envelope: Envelope<BarrierCommand>): ResultOrLater {
  const { command } = envelope;
  if (epic.state.phase !== 'building' || epic.state.isBarrierBlocked) return notNow(epic, 'cannot do that now');
  const isMergeable = (partial?: boolean): boolean =>
    partial ? !epic.state.amendment && !epic.graph.finished : statusOf(epic).state === 'awaiting_merge';
  if (command.type === 'prepare_merge' && !isMergeable(command.partial)) return notNow(epic, 'is not ready to merge');
  if (command.type === 'task_revert' && !epic.graph.find(command.task))
    return { refused: `${epic.state.id} has no task ${command.task}.` };
  const refusal = command.type === 'task_land' ? stopForUserCommit(epic, command.task) : undefined;
  if (!refusal) epic.apply(requestQueued, envelope);
  return refusal;
}
