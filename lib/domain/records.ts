// What workflows write to the journal, for people to read.
import type { Flag } from './attempt/flags.ts';
import type { Amendment } from './epic/amendment.ts';
import type { EpicCheck } from './epic/checks.ts';
import type { Following } from './epic/following.ts';
import type { Framing, Vote } from './epic/reviews.ts';
import type { EpicStateName, NodeStateName, Recorded } from './events.ts';
import type { BlobId } from './ids.ts';
import type { Ask, Message } from './messages.ts';
import type { Policy } from './policy.ts';
import type { Task } from './task/task.ts';
import type { Usage } from './usage.ts';

export type Role = 'worker' | 'architect' | 'reviewer';

export const isWaitingOrClosed = (state: EpicStateName): boolean => !['framing', 'planning', 'running'].includes(state);
export const isClosed = (state: EpicStateName): boolean => ['merged', 'cancelled', 'failed'].includes(state);
export const hasEnded = (state: NodeStateName): boolean => state === 'done' || state === 'failed';

/** A state, why it is so, and the command that moves it on. */
export interface EpicStatus {
  state: EpicStateName;
  reason: string;
  next?: string;
}

/** The ref that `fleet merge` moves, and its newest commit that the epic branch holds. */
export interface Base {
  ref: string;
  commit: string;
  /** The epic branch also holds commits that the user has since amended or taken off the base. */
  rewritten?: boolean;
  /** Set if `commit` was taken from this remote, so that the user's own branch may lack it. */
  remote?: string;
}

export interface EpicRecord extends EpicStatus {
  id: string;
  /** Names this epic's folder and its stream in the journal. Unlike `id`, it is never used again. */
  instanceId: string;
  goal: BlobId;
  headline: string;
  settings: BlobId;
  policy: Policy;
  /** A hash of the plan or goal that started it. */
  source: string;
  base: Base;
  head: string;
  wave: number;
  startedAt: string;
  spend: Partial<Record<Role, Usage>>;
  /** Fleet's own bound on spend, in tokens. Unset where the config has a budget. */
  budget?: number;
  framing?: Framing;
  checks?: EpicCheck[];
  amendment?: Pick<Amendment, 'text' | 'proposal'>;
  /** Set while its pull request is followed. */
  following?: Pick<Following, 'remote' | 'draft' | 'intervalMs'> & { url?: string };
  votes: Vote[];
  /** Those that belong to no task. */
  flags?: Flag[];
  /** Whether anything is running or due, even though the epic may be waiting for a person. */
  busy: boolean;
}

export interface NodeRecord {
  id: string;
  instanceId: string;
  parent: string | null;
  state: NodeStateName;
  reason: string;
  agent: string;
  steers: boolean;
  turns: number;
  spend: Usage;
  at: string;
}

export interface Records {
  epic: EpicRecord;
  task: Task;
  node: NodeRecord;
  message: Message;
  ask: Ask;
}

export type RecordKind = keyof Records;

export type Row = { [K in RecordKind]: { kind: K; id: string; data: Records[K] } }[RecordKind];

/** What changed in one epic or node since the batch before. Batches count from 1. */
export interface Batch {
  instanceId: string;
  number: number;
  events: Recorded[];
  rows: Row[];
}
