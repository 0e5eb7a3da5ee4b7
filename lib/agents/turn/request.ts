import type { FollowUp } from '../../domain/attempt/progress.ts';
import type { BlobId, Revision } from '../../domain/ids.ts';
import type { Step } from '../../domain/job.ts';
import type { Message } from '../../domain/messages.ts';
import type { PromptInput } from '../../domain/prompt-input.ts';
import type { Usage } from '../../domain/usage.ts';
import type { TurnEnd } from '../driver.ts';
import type { Marker } from './end-marker.ts';

export interface TurnRequest {
  step: Step;
  agent: string;
  /** Replaces the agent's own model. */
  model?: string;
  promptInput: PromptInput;
  /** Becomes the `FLEET_*` variables. */
  identity: { epic?: string; task?: string; node?: string; attempt?: number; repair?: number };
  /** The commit that the agent works on. */
  base: string;
  /** A commit on `base` whose changes the agent finds in the workspace, uncommitted. */
  edits?: string;
  /** The message of the commit that holds the turn's edits. */
  commitMessage?: string;
  /** What the agent said at the end of earlier turns on these edits. */
  summary?: string;
  session?: string;
  /** The job folder that holds the session's files. Default: the step's own. */
  sessionFolder?: string;
  /** The session has finished a turn on this prompt input, so it needs only the short prompt that continues it. */
  briefed?: boolean;
  messages: Message[];
  followUp?: FollowUp;
  /** What the turn had used before an outage or a usage limit interrupted it. */
  used?: Effort;
  /** What was wrong with the agent's last answer. */
  correction?: { error: string; answer: BlobId };
}

/** What counts towards `limits.agent_steps` and `limits.agent_timeout`. */
export interface Effort {
  steps: number;
  ms: number;
}

export type TurnOutcome =
  | { kind: 'finished'; message: BlobId; marker?: Marker }
  /** `exhausted` says that Fleet ended it, at a limit on its time or steps. */
  | { kind: 'failed'; reason: string; exhausted?: boolean }
  | Exclude<TurnEnd, { kind: 'finished' | 'failed' }>
  | { kind: 'stopped' };

export interface TurnResult {
  end: TurnOutcome;
  usage: Usage;
  /** Set only by a driver that can resume it. */
  session?: string;
  /** The workspace as a writing turn left it, however the turn ended. */
  edits?: Revision;
  /** The body of that commit. */
  summary?: string;
  effort?: Effort;
  /** Why `edits` is not all that the agent wrote. */
  unstored?: string;
  /** Messages that were steered into the turn. */
  steered: string[];
}
