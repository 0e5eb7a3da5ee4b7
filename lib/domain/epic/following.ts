// A pull request that Fleet keeps moving until it is merged or closed.
import type { Flag } from '../attempt/flags.ts';
import type { BlobId } from '../ids.ts';

/** What a person asks for with `fleet pr --follow`. */
export interface FollowRequest {
  remote: string;
  draft: boolean;
  intervalMs: number;
  acceptedFlags: Flag[];
  /** Unset if Fleet is to open it. */
  published?: Published;
}

/** What the pull request last got. */
export interface Published {
  number: number;
  url: string;
  /** The epic's head. Where the person signs, the remote has a copy of it. */
  head: string;
  isFinished: boolean;
}

/** New comments in one thread, or newly failed jobs, worded as a task. */
export interface Feedback {
  kind: 'comment' | 'job';
  /** The thread, or the names of the jobs. Fix rounds are counted by these. */
  subjects: string[];
  /** Of the comments or the jobs. */
  ids: string[];
  /** Such as "the comment on lib/a.ts". */
  about: string;
  spec: BlobId;
  path?: string;
}

export interface Answered extends Pick<Feedback, 'kind' | 'subjects' | 'about'> {
  task: string;
  /** Whether the outcome of that task has been made known. */
  isReported: boolean;
}

export interface Following extends FollowRequest {
  isActive: boolean;
  /** The ids of the comments and the jobs that have been dealt with. */
  handled: string[];
  answered: Answered[];
  /** Why it does not move, while it does not. */
  trouble?: string;
  /** When the forge takes requests again, in epoch milliseconds. */
  notBefore?: number;
}

export const roundsOf = ({ answered }: Following, kind: Feedback['kind'], subject: string): number =>
  answered.filter((each) => each.kind === kind && each.subjects.includes(subject)).length;

export function unacceptedFlags(flags: Flag[], accepted: Flag[]): Flag[] {
  const keyOf = ({ kind, task, paths, detail }: Flag): string => JSON.stringify([kind, task, paths, detail]);
  const known = new Set(accepted.map(keyOf));
  return flags.filter((flag) => !known.has(keyOf(flag)));
}

export const joinFlags = (first: Flag[], second: Flag[]): Flag[] => [...first, ...unacceptedFlags(second, first)];
