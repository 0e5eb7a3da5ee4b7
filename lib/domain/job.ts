import type { BlobId, Revision } from './ids.ts';

/** A run of turns and gates that belong together, such as one attempt. They share a folder of logs and a workspace. */
export interface Job {
  /** Names one epic or node, and its folder in the root. Unlike an epic's name, it is never used again. */
  instanceId: string;
  settings: BlobId;
  /** The newest commit that is all the user's own. Only there may `setup` reach any host that it likes. */
  userCommit: string;
  /** The most tokens that its epic may spend, unless the config sets a budget. */
  budget?: { epic: string; tokens: number };
  /** How many workspaces its epic had use for when it began, so that it takes none from under another job. */
  workspaces?: number;
  /** The job's folder in that of its epic or node. */
  folder: string;
}

/** One turn or gate of a job. Its log, and a turn's prompt and result, are kept under this name. */
export interface Step extends Job {
  name: string;
}

/** Where a conversation with an agent stands between its turns. */
export interface Thread {
  /** How many steps its job has had. They are named by number. */
  steps: number;
  session?: string;
  /** The agent whose session it is. */
  agent?: string;
  /** The job folder that holds the session's files, if it began in an earlier job. */
  sessionFolder?: string;
  /** What the agent said at the end of its turns, for the body of its commit. */
  summary?: string;
  /** Whether the session has finished a turn, and so knows its prompt. */
  briefed?: boolean;
  /** What the agent has written so far. */
  edits?: Revision;
  /** While a turn runs, its step and the messages that it began with. A takeover asks for that same step again. */
  pending?: { step: number; messages: string[]; agent?: string };
  /** Which runner's disk holds the session. Unset on the supervisor. */
  disk?: string;
  /** How often it has lost a runner. */
  displaced?: number;
}

export const attemptFolder = (task: string, attempt: number): string => `tasks/${task}/${attempt}`;

/** What an attempt has written so far, as `change.json` in its folder. */
export interface SavedChange {
  base: string;
  commit: string;
}

/** `turn.json` in the folder of a workspace that a turn has used. The workspace is that turn's until it has a result. */
export interface TurnMark {
  step: Step;
  base: string;
  /** Files that Fleet put there and that are no part of the change. */
  placed: string[];
  /** Of the secrets that the agent was given. */
  fingerprints?: Fingerprint[];
}

/** Enough to recognize a secret in a text, without holding it. */
export interface Fingerprint {
  length: number;
  sum: number;
  salt: string;
  digest: string;
}
