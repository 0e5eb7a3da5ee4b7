// Checks are commands that say whether an epic's goal is met. One that is green on the epic branch has to stay green.
import { oneLine } from '../../text/format.ts';
import type { BlobId } from '../ids.ts';
import type { Task } from '../task/task.ts';

/** What a check, a task's check or a finding's repro runs. It stays in the blob store, where no agent can reach it. */
export interface CheckScript {
  run: string;
  /** Text by path. These are in the workspace only while it runs. */
  files?: Record<string, string>;
  /** No agent is shown the command or the files. */
  hidden?: boolean;
}

/** A check as a plan, the architect or a person has written it. */
export interface PlannedCheck extends CheckScript {
  id: string;
  about: string;
}

export interface CheckDraft {
  id: string;
  about: string;
  hidden: boolean;
  script: BlobId;
}

export interface EpicCheck extends CheckDraft {
  /** Each is unset until it has run there. */
  onBase?: 'red' | 'green';
  now?: 'red' | 'green';
  /** The tree that gave `now`, and the job folder with that run's log. */
  ran?: { tree: string; log: string };
  /** A new framing replaces only the architect's own. */
  byPerson?: boolean;
}

export interface CheckResult {
  /** Undefined if it is green. */
  failure?: string;
  /** Whether the command chose its exit code, and was not missing, killed, out of time or kept from running. */
  answered: boolean;
}

/** Those that every wave gate runs. */
export const heldChecks = (checks: EpicCheck[]): EpicCheck[] => checks.filter(({ now }) => now === 'green');

/** Those that have yet to run on the head's tree. A green one needs no further run, since the wave gate holds it. */
export const staleChecks = (checks: EpicCheck[], tree: string): EpicCheck[] =>
  checks.filter(({ now, ran }) => now !== 'green' && ran?.tree !== tree);

/** What a check's output is headed with. */
export const checkHeading = ({ id, about }: Pick<EpicCheck, 'id' | 'about'>): string =>
  `check ${id} (${oneLine(about, 300)})`;

/**
 * Which of the epic's checks an agent calls wrong, if it means one of those.
 * @param claim Its words, with the red output that it was last shown.
 */
export function disputedCheck(checks: EpicCheck[], task: Task, claim: string): string | undefined {
  const shown = `${claim}\n${task.lastFailure?.reason ?? ''}`;
  const words = claim.split(/[^\w.-]+|\.(?!\w)/);
  const meant =
    checks.find((check) => shown.includes(checkHeading(check))) ??
    checks.find(({ id }) => (task.check ? id === task.fixes : words.includes(id)));
  return meant?.id;
}

/** Differs whenever a check has been added, dropped or given another script. */
export const checksKey = (checks: EpicCheck[]): string => checks.map(({ id, script }) => `${id} ${script}`).join();
