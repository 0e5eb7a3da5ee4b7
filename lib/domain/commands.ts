// The commands that people send to workflows, and the verdicts on them.
import type { CheckDraft } from './epic/checks.ts';
import type { FollowRequest } from './epic/following.ts';
import type { BlobId } from './ids.ts';
import type { Ask, Message } from './messages.ts';
import type { Policy } from './policy.ts';
import type { TaskDraft } from './task/task.ts';

export type MailCommand =
  | { type: 'inject'; message: Message }
  | { type: 'answer'; message: Message; token: string }
  | { type: 'ask'; ask: Ask };

export type TaskCommand =
  | { type: 'task_add'; draft: TaskDraft }
  | { type: 'task_edit'; task: string; edit: Partial<Omit<TaskDraft, 'id' | 'state'>> }
  | { type: 'task_ready'; task: string }
  | { type: 'task_drop'; task: string; cascade?: boolean }
  | { type: 'task_checkout'; task: string; reason: string }
  | { type: 'task_done'; task: string }
  | { type: 'task_allow'; task: string }
  | { type: 'task_deny'; task: string; note: string };

export type CheckCommand = { type: 'check_add' | 'check_edit'; check: CheckDraft } | { type: 'check_drop'; id: string };

/** A commit to merge into the epic. */
export interface Incoming {
  /** The base's newest commit or, with `isPush`, what somebody has pushed to the pull request. */
  base: string;
  isPush?: boolean;
  /** Set if it was read there, and not on a branch of the user's. */
  remote?: string;
}

/** Commands that need the barrier, and get their verdict once it has served them. */
export type BarrierCommand =
  | { type: 'task_land'; task: string; commit: string }
  | { type: 'task_revert'; task: string }
  /** `allow` sends on the merge that an earlier sync resolved, and that needed permission. */
  | ({ type: 'sync'; allow?: boolean; byFleet?: boolean } & Incoming)
  | { type: 'prepare_merge'; base: string; partial?: boolean };

/** Raises the flags that the epic gate would raise on a head, which the branch may have passed since. */
export interface PushCommand {
  type: 'prepare_push';
  base: string;
  head: string;
}

export type EpicCommand =
  | { type: 'approve'; reviewPlan?: boolean }
  | { type: 'reject'; note: string }
  | { type: 'amend'; text: string; goal: BlobId }
  | { type: 'amend_withdraw' }
  | ({ type: 'follow' } & FollowRequest)
  | { type: 'unfollow' }
  | { type: 'pause' }
  | { type: 'resume'; fix?: boolean; budget?: number; reload?: { settings: BlobId; policy: Policy } }
  | { type: 'cancel' }
  | { type: 'merged'; head: string; base: string };

export type Command = MailCommand | TaskCommand | CheckCommand | BarrierCommand | PushCommand | EpicCommand;

/** Each is also the name of the command's Signal. */
export const COMMAND_TYPES = Object.keys({
  ...{ inject: 0, answer: 0, ask: 0, approve: 0, reject: 0, pause: 0, resume: 0, cancel: 0, merged: 0 },
  ...{ task_add: 0, task_edit: 0, task_ready: 0, task_drop: 0, task_done: 0, task_allow: 0, task_deny: 0 },
  ...{ task_land: 0, sync: 0, prepare_merge: 0, prepare_push: 0, check_add: 0, check_edit: 0, check_drop: 0 },
  ...{ task_checkout: 0, task_revert: 0, amend: 0, amend_withdraw: 0, follow: 0, unfollow: 0 },
} satisfies Record<Command['type'], 0>) as Command['type'][];

export const isMailCommand = (command: Command): command is MailCommand =>
  command.type === 'inject' || command.type === 'answer' || command.type === 'ask';

export interface Envelope<C extends Command = Command> {
  /** Sending the same id twice has the effect of sending it once. */
  id: string;
  /** The epic or node that it is meant for, so that a copy means nothing to a later one of the same name. */
  instanceId: string;
  command: C;
}

export interface Refusal {
  refused: string;
  hint?: string;
  /** The request stays queued, and is served after a resume. */
  isDeferred?: boolean;
}

export interface Acceptance {
  /** For `prepare_merge`: the tree that passed the gates, and the epic head that it holds. */
  merge?: { head: string; commit: string; tree: string; rewritten: boolean };
  /** For a message: a turn is running that may still take it. */
  steering?: boolean;
  note?: string;
}

export type CommandResult = Acceptance | Refusal;

/** `batch` is the batch from which on the journal shows the command's effect. */
export type Verdict = CommandResult & { batch: number };

export const isRefusal = (value: object): value is Refusal => 'refused' in value;
