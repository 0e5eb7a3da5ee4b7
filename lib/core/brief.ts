// What a prompt is made from. Anything long is a reference, and the host that runs the turn looks it up.
import type { BlobId } from './ids.ts';
import type { Message } from './mail.ts';
import type { Finding, Framing } from './reviews.ts';
import type { Task } from './task.ts';

export type TaskBrief = Pick<Task, 'id' | 'title' | 'spec' | 'scope' | 'may_touch' | 'setback'> & { maxFiles: number };

export type TaskOutline = Pick<Task, 'id' | 'title' | 'state' | 'mode' | 'needs' | 'parent'>;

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

export interface Rejection {
  framing: Framing;
  note: string;
}

export type Brief =
  | { kind: 'edit'; goal: BlobId; framing?: Framing; task: TaskBrief; landed: Landing[]; earlier: Message[] }
  | { kind: 'node'; charter: BlobId }
  | { kind: 'resolve'; goal: BlobId; ours: string; theirs: string; conflicts: string[]; failure?: string }
  | { kind: 'frame'; goal: BlobId; inventory: BlobId; rejected: Rejection[] }
  | { kind: 'decompose'; goal: BlobId; inventory: BlobId; framing: Framing }
  | { kind: 'replan'; goal: BlobId; task: TaskBrief; escalated: boolean; board: TaskOutline[] }
  | { kind: 'review'; goal: BlobId; landed: Landing[]; pending: string[]; part: DiffPart }
  | { kind: 'confirm'; goal: BlobId; finding: Finding; pending: string[] }
  | { kind: 'signoff'; goal: BlobId; framing?: Framing; board: TaskOutline[]; base: string; part: DiffPart };

/** The value of `FLEET_STEP`. */
export function stepOf({ kind }: Brief): string {
  return kind === 'node' ? 'turn' : kind === 'resolve' ? 'edit' : kind;
}

export const mayWrite = (brief: Brief): boolean => ['edit', 'turn'].includes(stepOf(brief));

export function taskBrief(task: Task, defaultMaxFiles: number): TaskBrief {
  const { id, title, spec, scope, may_touch, setback } = task;
  return { id, title, spec, scope, may_touch, setback, maxFiles: task.max_files ?? defaultMaxFiles };
}

export function outline({ id, title, state, mode, needs, parent }: Task): TaskOutline {
  return { id, title, state, mode, needs, parent };
}
