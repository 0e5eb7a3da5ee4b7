// All that an epic knows. It is plain data, so continuing as new carries it whole.
import type { Change } from '../../activities/vcs.ts';
import type { Landing, GoalContext, RejectedFraming } from '../../lib/domain/prompt-input.ts';
import type { BarrierCommand, Envelope } from '../../lib/domain/commands.ts';
import type { BlobId, Revision } from '../../lib/domain/ids.ts';
import type { GateName } from '../../lib/domain/policy.ts';
import type { EpicRecord, EpicStatus } from '../../lib/domain/records.ts';
import type { Framing, Vote } from '../../lib/domain/epic/reviews.ts';
import { newTask, type Suspended, type Task } from '../../lib/domain/task/task.ts';
import { defaultBudget } from '../../lib/domain/epic/budget.ts';
import type { Flag } from '../../lib/domain/attempt/flags.ts';
import type { Allowance } from '../../lib/domain/attempt/permission.ts';
import type { EpicStart, Fault, Report } from '../contract.ts';
import { type InboxState, newInbox } from '../shared/command-inbox.ts';
import { type MailState, newMail } from '../shared/mailbox.ts';
import { type MirrorState, newMirror } from '../shared/journal.ts';

export type EpicPhase = 'base' | 'framing' | 'approval' | 'planning' | 'building';

export interface Pause extends Fault {
  /** A person's pause only stops new work. Fleet's own also holds the barrier. */
  by: 'person' | 'fleet';
  /** Failures with this signature are the environment's, and cost no attempt. */
  signature?: string;
}

export type ChildSpec =
  | { kind: 'attempt'; task: string; attempt: number; order: number; base: string; settings: BlobId; spec?: BlobId }
  | { kind: 'review'; landed: Unreviewed[] }
  | { kind: 'replan'; task: string };

/** A child workflow that has not reported its end. */
export type Child = ChildSpec & { id: string; folder: string; budget?: number; recalled?: boolean };

/** A change that waits for the barrier. */
export interface QueuedChange extends Change {
  task: string;
  /** Its place in dispatch order. */
  order: number;
  flags: Flag[];
  /** The attempt that made it, and the spec that it was made for. Unset for a person's commit. */
  author?: { attempt: Suspended; spec?: BlobId };
}

/** A change, as it is on top of those before it. */
export interface StackEntry {
  candidate: QueuedChange;
  revision: Revision;
}

/** A green commit on its way to the epic branch, with all that follows once it is there. */
export interface Publication {
  to: Revision;
  landed: StackEntry[];
  /** The base that it merges in, and the flags of that merge. */
  base?: EpicStart['base'];
  flags?: Flag[];
}

/** A merge of the base that an agent has worked on, and that has not landed. */
export interface PendingSync {
  base: string;
  /** The merge commit as the agent left it. */
  resolved: string;
  allowed?: Allowance;
  /** Set while it waits for `fleet sync --allow`. */
  wanted?: Allowance;
}

export interface Unreviewed extends Landing {
  generation: number;
}

export interface Signoff {
  commit: string;
  votes: Vote[];
  concluded: boolean;
}

export interface EpicState extends Omit<EpicStart, 'plan'> {
  phase: EpicPhase;
  planned: boolean;
  startedAt: string;
  pause?: Pause;
  /** How it ends, once that is decided, and the command that waits to hear that it has. */
  ending?: EpicStatus & { command?: string };
  /** The standing that was last made known. */
  announced?: EpicStatus;

  inventory?: BlobId;
  framing?: Framing;
  rejected: RejectedFraming[];

  tasks: Task[];
  head: Revision;
  /** The gates that recent trees have passed under the present settings, oldest first. */
  green: { tree: string; gates: GateName[] }[];
  /** The tree that last passed setup and the gates in a fresh copy. */
  coldGreen?: string;
  /** How long the commands of the last wave gate took. */
  suiteMs: number;
  wave: number;
  /** In lockstep, while a wave is open: those of its draw that have not started. */
  drawn?: string[];
  children: Child[];
  reports: Report[];
  /** Children in a row that closed without a report. */
  lost: number;
  queue: QueuedChange[];
  /** While this is set, the branch may be there already. */
  publishing?: Publication;
  requests: Envelope<BarrierCommand>[];

  /** The latest failures in a row that share a signature, by task. */
  streak?: { signature: string; tasks: string[] };
  /** The streak spans enough tasks that the gates must be tried on the head before anyone else is charged. */
  suspectsEnvironment?: boolean;
  /** How often each signature has been seen. */
  signatures: Record<string, number>;
  unreviewed: Unreviewed[];
  /** Tasks that wait for the architect. */
  replans: string[];
  signoff?: Signoff;
  /** The fix-ups that have answered a no at the epic gate, and how many rounds of them Fleet started by itself. */
  replies: { reviewer: string; task: string }[];
  fixRounds: number;
  pendingSync?: PendingSync;
  /** Those that belong to no task. */
  flags: Flag[];

  spend: EpicRecord['spend'];
  /** In tokens, from `fleet resume --budget`. */
  raisedBudget?: number;
  /** Numbers jobs and dispatches. */
  serial: number;
  inbox: InboxState;
  mail: MailState;
  mirror: MirrorState;
}

export function initialState({ plan, ...start }: EpicStart): EpicState {
  return {
    ...start,
    phase: 'base',
    planned: plan !== undefined,
    startedAt: new Date().toISOString(),
    rejected: [],
    tasks: plan?.map((draft) => newTask(draft)) ?? [],
    head: { commit: start.base.commit, tree: '' },
    green: [],
    suiteMs: 0,
    wave: 0,
    children: [],
    reports: [],
    lost: 0,
    queue: [],
    requests: [],
    signatures: {},
    unreviewed: [],
    replans: [],
    replies: [],
    fixRounds: 0,
    flags: [],
    spend: {},
    serial: 0,
    inbox: newInbox(),
    mail: newMail(),
    mirror: newMirror(),
  };
}

export function attemptsOf({ children }: EpicState): (Child & { kind: 'attempt' })[] {
  return children.filter((child) => child.kind === 'attempt');
}

export const goalContextOf = ({ goal, framing }: EpicState): GoalContext => ({ goal, framing });

/** What the person has allowed the whole epic, in its framing or in its plan's defaults. */
export function grantedBy({ framing, defaults }: EpicState): Pick<Task, 'may_touch' | 'max_files'> {
  const { may_touch = [], max_files } = framing ?? defaults ?? {};
  return { may_touch, max_files };
}

/** Whether a task's commit is on its way to the branch, so that it is too late to change it. */
export const isLanding = ({ publishing }: EpicState, task: string): boolean =>
  !!publishing?.landed.some(({ candidate }) => candidate.task === task);

/** Fleet's own bound on spend, in tokens. A budget in the config replaces it. */
export function budgetOf({ policy, tasks, raisedBudget = 0 }: EpicState): number | undefined {
  return policy.hasBudget ? undefined : Math.max(defaultBudget(tasks), raisedBudget);
}

/** With `--red-base`, until a first task has made it green. */
export const isRepairing = (state: EpicState): boolean => state.redBase && state.head.commit === state.base.commit;

/** One at a time, each task passes the barrier before the next starts, and scopes do not matter. */
export const runsAlone = (state: EpicState): boolean => state.policy.waves.concurrency === 1 || isRepairing(state);
