// What a prompt is made from. Anything long is a reference, and the worker that runs the turn looks it up.
import type { ChangeLimits } from './attempt/permission.ts';
import type { Amendment } from './epic/amendment.ts';
import type { Finding, Framing } from './epic/reviews.ts';
import type { BlobId } from './ids.ts';
import type { Message } from './messages.ts';
import { keepsCheck, type Task } from './task/task.ts';

export type TaskPromptInput = Pick<Task, 'id' | 'title' | 'spec' | 'check' | 'scope' | 'lastFailure' | 'denials'> &
  ChangeLimits;

export type TaskOutline = Pick<Task, 'id' | 'title' | 'state' | 'mode' | 'needs' | 'parent' | 'noChange' | 'closes'> & {
  keepsCheck?: boolean;
};

export interface Landing {
  task: string;
  title: string;
  commit: string;
  spec?: BlobId;
}

/** One piece of a diff that may be too long to read at once. Parts count from 1. */
export interface DiffPart {
  text: BlobId;
  number: number;
  of: number;
  /** The files of the whole diff. */
  files: BlobId;
}

export interface RejectedFraming {
  framing: Framing;
  note: string;
}

/** What the work is for. Every role of an epic is told all of it. */
export interface GoalContext {
  goal: BlobId;
  framing?: Framing;
  /** A hidden check has no script here. */
  checks?: { id: string; about: string; script?: BlobId }[];
}

/** A fix-up that answered a no at the epic gate. */
export interface ObjectionReply extends Pick<Task, 'spec' | 'commit' | 'noChange' | 'state'> {
  reviewer: string;
}

/** What a reviewer is asked to find right. */
export type Claim =
  { kind: 'tests'; from: string; paths: string[]; output: string } | { kind: 'no_change'; why: string };

/** What the verifier and the reviewers are told at the epic gate. */
export interface BranchContext extends GoalContext {
  graph: TaskOutline[];
  base: string;
  replies: ObjectionReply[];
  /** Only what has landed is to be merged. */
  partial?: boolean;
}

interface EditPromptInput extends GoalContext {
  kind: 'edit';
  task: TaskPromptInput;
  landed: Landing[];
  /** Tasks that it needs, and that had nothing to do. */
  unchanged: Pick<Task, 'title' | 'noChange'>[];
  /** Tasks that other agents are working on. */
  siblings: Pick<Task, 'title' | 'scope'>[];
  earlier: Message[];
}

export type PromptInput =
  | EditPromptInput
  | { kind: 'node'; charter: BlobId }
  | (GoalContext & {
      kind: 'resolve';
      ours: string;
      theirs: string;
      isPush?: boolean;
      conflicts: string[];
      limits: ChangeLimits;
    })
  | (GoalContext & {
      kind: 'frame';
      inventory: BlobId;
      rejected: RejectedFraming[];
      earlier: Message[];
      mayAsk: boolean;
    })
  | (GoalContext & { kind: 'decompose'; framing: Framing; inventory: BlobId })
  | (GoalContext & {
      kind: 'amend';
      amendment: Amendment;
      limits: ChangeLimits;
      graph: (TaskOutline & Pick<Task, 'spec'>)[];
    })
  | (GoalContext & { kind: 'replan'; task: TaskPromptInput; escalated: boolean; graph: TaskOutline[] })
  | (GoalContext & { kind: 'review'; base: string; landed: Landing[]; pending: string[]; part: DiffPart })
  | (GoalContext & { kind: 'confirm'; base: string; finding: Finding; cited: Landing[]; pending: string[] })
  | (GoalContext & { kind: 'justify'; task: Pick<Task, 'title' | 'spec'>; claim: Claim })
  | (BranchContext & { kind: 'verify' })
  | (BranchContext & { kind: 'signoff'; part: DiffPart });

/** The value of `FLEET_STEP`. */
export function stepOf({ kind }: PromptInput): string {
  return kind === 'node' ? 'turn' : kind === 'resolve' ? 'edit' : kind;
}

export const mayWrite = (promptInput: PromptInput): boolean => ['edit', 'turn'].includes(stepOf(promptInput));

export const isReview = ({ kind }: PromptInput): boolean =>
  ['review', 'confirm', 'justify', 'verify', 'signoff'].includes(kind);

export function taskPromptInput(task: Task, defaultMaxFiles: number): TaskPromptInput {
  const { id, title, spec, check, scope, may_touch, allowed, denials } = task;
  const lastFailure = task.lastFailure && { ...task.lastFailure, carried: undefined };
  return {
    id,
    title,
    spec,
    check,
    scope,
    may_touch,
    allowed,
    denials,
    lastFailure,
    maxFiles: task.max_files ?? defaultMaxFiles,
  };
}

export function outline(task: Task): TaskOutline {
  const { id, title, state, mode, needs, parent, noChange, closes } = task;
  return { id, title, state, mode, needs, parent, noChange, closes, keepsCheck: keepsCheck(task) || undefined };
}
