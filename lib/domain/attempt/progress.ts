// Where an attempt stands, and when its agent gets another round.
import type { Thread } from '../job.ts';
import type { Red } from '../policy.ts';
import { signatureOf } from './failure-signature.ts';

/** Why an agent gets another turn on a change that it had finished. */
export type FollowUp =
  | ({ kind: 'red' } & Red)
  | { kind: 'permission'; reason: string }
  | { kind: 'denied'; reason: string; note: string }
  | { kind: 'conflict'; paths: string[]; respecified?: boolean }
  | { kind: 'bisect'; reason: string; respecified?: boolean }
  | { kind: 'respecified' }
  /** What it had started on was turned away before it had a change to show. */
  | { kind: 'rebased' };

/** A change that the barrier demoted. */
export interface Rework {
  commit: string;
  /** The red output, if it was demoted by a bisect. */
  red?: string;
}

/** What lets an attempt go on from where it stopped. */
export interface Progress {
  thread: Thread;
  /** The agent has finished, and only the gates are left. */
  written: boolean;
  /** Set until that change has been carried over to the attempt's base. */
  rework?: Rework;
  /** Set until the agent has finished a turn on it. */
  followUp?: FollowUp;
  /** The repair rounds so far. */
  rounds?: Round[];
  /** The allowed edits to protected paths, as the project's fixers have rewritten them. */
  fixedEdits?: string[];
  /** The paths that were handed to the agent with conflict markers, and the demoted commit that they come from. */
  conflicts?: { paths: string[]; with: string };
  /** Why the agent's last message says that there is nothing to do. */
  noChange?: string;
}

export type Repair = Extract<FollowUp, { kind: 'red' | 'permission' | 'denied' }>;

interface Round {
  cause: Repair['kind'];
  signature: string;
}

/**
 * Red gates get `limit` rounds, unless one fails as the round before it did. Permission gets one round of its own, and
 * a person who denies it always gets one.
 */
export function mayRepair({ rounds = [] }: Progress, repair: Repair, limit: number): boolean {
  const earlier = rounds.filter(({ cause }) => cause === repair.kind);
  if (repair.kind === 'red') return earlier.length < limit && earlier.at(-1)?.signature !== signatureOf(repair.reason);
  return repair.kind === 'denied' || (limit > 0 && earlier.length === 0);
}

export function withRepair<P extends Progress>(progress: P, repair: Repair): P {
  const rounds = [...(progress.rounds ?? []), { cause: repair.kind, signature: signatureOf(repair.reason) }];
  return { ...progress, rounds, followUp: repair, written: false };
}

/** The value of `FLEET_REPAIR`, if the next turn is a repair. */
export function repairRound({ rounds, followUp }: Progress): number | undefined {
  return followUp && rounds?.at(-1)?.cause === followUp.kind ? rounds.length : undefined;
}

/** The edits and the session stay. The agent gets the whole prompt again, and the rounds were for another spec. */
export function withNewSpec<P extends Progress>(progress: P): P {
  const thread = { ...progress.thread, briefed: false };
  return { ...progress, thread, written: false, followUp: { kind: 'respecified' }, rounds: [] };
}

/** Its edits are to be carried over to a new base. What it concluded from the old one, short of a change, is void. */
export function withNewBase<P extends Progress>(progress: P): P {
  const { thread, written, noChange, followUp, rework } = progress;
  if (rework || !thread.edits) return progress;
  const carried = { ...progress, rework: { commit: thread.edits.commit } };
  if (written && !noChange) return carried;
  return { ...carried, written: false, noChange: undefined, followUp: followUp ?? { kind: 'rebased' } };
}

/** Where a new attempt starts that has a demoted one's change and session. @param folder The demoted attempt's. */
export function carriedOver({ thread, followUp, fixedEdits }: Progress, folder: string, rework: Rework): Progress {
  const { sessionFolder = folder } = thread;
  return {
    thread: { ...thread, steps: 0, sessionFolder, edits: undefined },
    written: false,
    rework,
    followUp,
    fixedEdits,
  };
}
