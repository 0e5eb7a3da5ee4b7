// Where an attempt stands, and when its agent gets another round.
import type { Thread } from '../core/job.ts';
import type { Red } from '../core/policy.ts';

/** Why an agent gets another turn on a change that it had finished. */
export type FollowUp =
  | ({ kind: 'red' } & Red)
  | { kind: 'permission'; reason: string }
  | { kind: 'denied'; reason: string; note: string }
  | { kind: 'conflict'; paths: string[] }
  | { kind: 'bisect'; reason: string }
  | { kind: 'respecified' };

/** What lets an attempt go on from where it stopped. */
export interface Progress {
  thread: Thread;
  /** The agent has finished, and only the gates are left. */
  written: boolean;
  /** Set until a turn has ended on it. */
  followUp?: FollowUp;
  /** What caused each repair round so far: the signature of a red gate, or a permission. */
  rounds?: string[];
  /** Paths that a person has refused. */
  denied?: string[];
  /** Paths that were handed to the agent with conflict markers. */
  conflicts?: string[];
  /** Why the agent's last message says that there is nothing to do. */
  noChange?: string;
}
