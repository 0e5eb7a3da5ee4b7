import type { Flag } from '../attempt/flags.ts';
import type { Allowance, Denial, PermissionRequest } from '../attempt/permission.ts';
import type { Progress } from '../attempt/progress.ts';
import type { BlobId } from '../ids.ts';
import { NO_USAGE, type Usage } from '../usage.ts';
import type { TaskSize } from './sizes.ts';

export type TaskState = 'spec_needed' | 'ready' | 'in_progress' | 'done' | 'dropped';

/** A task as a plan or the architect has written it, checked and with its defaults. */
export type PlannedTask = {
  id: string;
  title: string;
  spec?: string;
  mode: 'auto+' | 'auto' | 'manual';
  reason?: string;
  state: 'spec_needed' | 'ready' | 'done' | 'dropped';
  priority: number;
  size?: TaskSize;
  needs: string[];
  scope: string[];
  tests: boolean;
  /** A command that is the last gate of its attempts. */
  check?: string;
  max_files?: number;
  may_touch: string[];
  agent?: string;
  parent?: string;
  /** The URL of an issue that the pull request closes once this is done. */
  closes?: string;
};

/** A planned task whose spec and check have moved to the blob store. */
export interface TaskDraft extends Omit<PlannedTask, 'spec' | 'check'> {
  spec?: BlobId;
  check?: BlobId;
}

/** What a plan's `defaults` give the fix-ups that Fleet adds. */
export type TaskDefaults = Partial<Pick<TaskDraft, 'agent' | 'may_touch' | 'max_files' | 'tests'>>;

export interface Task extends Omit<TaskDraft, 'state'> {
  state: TaskState;
  /** Why it is in that state, for a person. */
  reason: string;
  commit: string | null;
  wave: number | null;
  attempts: number;
  failures: number;
  demotions: number;
  spend: Usage;
  /** How long its attempts have spent in turns and gates. */
  workMs?: number;
  /** What counts towards escalation. Landing or `fleet task ready` clears it. */
  retryCounts: RetryCounts;
  lastFailure?: LastFailure;
  suspended?: Suspended;
  /** Set while its change waits for `fleet allow` or `fleet deny`. It is then `in_progress`, and holds no slot. */
  permission?: PermissionRequest;
  allowed?: Allowance;
  denials?: Denial[];
  flags?: Flag[];
  /** Why there was nothing to do, for a task that is done with no commit. */
  noChange?: string;
  /** Who wrote its spec, unless a person did. */
  specBy?: 'architect' | 'review';
  /** The mode that it had until Fleet escalated it. Unset once a person has touched it. */
  escalatedFrom?: TaskDraft['mode'];
  /** The original task that the architect derived this one from. */
  origin?: string;
  replans?: number;
  /** 1 for a fix-up of planned work, 2 for a fix-up of a fix-up. */
  generation?: number;
  /** For the fix-up of a red check, that check's id. */
  fixes?: string;
  /** Set while a person has to judge its agent's claim that a check is wrong: one of the epic's, or else its own. */
  dispute?: { check?: string };
  /** An amendment has given it a need that its running attempt lacks, so what that attempt makes does not land yet. */
  isDelayed?: boolean;
  /** The commits that it started on before they had landed. What they hold is not its work. */
  earlyBases?: string[];
}

export interface RetryCounts {
  failures: number;
  demotions: number;
  signature?: string;
}

/** Why the last attempt did not land, for the next one's prompt. */
export interface LastFailure {
  kind: 'failed' | 'demoted' | 'blocked';
  reason: string;
  /** What that attempt wrote. */
  commit?: string;
  /** After a demotion, where the next attempt starts. Without it, that starts clean. */
  carried?: Progress;
}

/** An attempt that gave up its slot and workspace, to go on later from where it stopped. */
export interface Suspended extends Progress {
  base: string;
  /** How many times it has been dispatched. */
  dispatches: number;
  asks: number;
}

export function newTask(
  draft: TaskDraft,
  lineage: Pick<Task, 'origin' | 'generation' | 'specBy' | 'fixes'> = {},
): Task {
  const totals = { attempts: 0, failures: 0, demotions: 0, spend: NO_USAGE };
  return {
    ...draft,
    ...lineage,
    ...totals,
    reason: draft.reason ?? '',
    commit: null,
    wave: null,
    retryCounts: noRetries(),
  };
}

export const noRetries = (): RetryCounts => ({ failures: 0, demotions: 0 });

/** Whether it has a check that a person wrote or approved, which the architect may therefore not change. */
export const keepsCheck = ({ check, specBy, fixes }: Task): boolean => !!check && (!specBy || !!fixes);

export const isSettled = (task: Pick<Task, 'state'>): boolean => task.state === 'done' || task.state === 'dropped';
