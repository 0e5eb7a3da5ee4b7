// What the supervisor and a runner send each other about one attempt.
import type { BlobId } from '../domain/ids.ts';
import type { Job, SavedChange } from '../domain/job.ts';
import type { Usage } from '../domain/usage.ts';
import type { UserState } from '../vcs/user-state.ts';

/** An attempt's time on one runner. It is one run of one workflow, so nothing of a lost one reaches the next. */
export interface Assignment {
  /** The run's id. */
  id: string;
  workflow: string;
  job: Job;
  /** The bundle that holds its inputs. Its reports descend from this commit. */
  inputs: string;
  /** What the epic had spent when it was assigned. */
  spent: Usage;
  /** The supervisor's build of Fleet. */
  build: string;
}

/** What an attempt reads, besides its job's settings and the user's commit. */
export interface RequiredInputs {
  blobs: BlobId[];
  /** Commits that a workspace is made from. */
  workspaces: string[];
  /** Commits that a prompt only shows. */
  shown: string[];
}

export interface AssignmentInputs {
  blobs: string[];
  workspaces: string[];
  lessons?: string;
  /** The submodules that the supervisor's workspaces are filled with. */
  submodules: string[];
  userState: UserState;
}

/** What has happened since the report before. Applying one twice changes nothing. */
export interface RunnerReport {
  /** What was appended to logs and prompts, in the order in which it was written. */
  files: { name: string; offset: number; text: string }[];
  /** Each turn's total so far, by the name of its step. */
  spend: Record<string, Usage>;
  change?: SavedChange;
}

/** A runner's confirmation that it has taken an attempt. */
export interface RunnerAcceptance {
  runner: string;
  /** The task queue that only this runner polls. */
  queue: string;
  /** Names the folder that holds its agents' sessions. A session cannot be resumed from another. */
  disk: string;
  build?: string;
}

/** How often a runner reports, and how often the supervisor checks. */
export const REPORT_MS = 2000;
