// All that an epic knows, as plain data. It changes only through the functions in transitions.ts.
import type { Flag } from '../attempt/flags.ts';
import type { Allowance } from '../attempt/permission.ts';
import type { BarrierCommand, Envelope, Incoming, PushCommand } from '../commands.ts';
import type { BlobId, Revision } from '../ids.ts';
import type { Policy } from '../policy.ts';
import type { GoalContext, Landing, RejectedFraming } from '../prompt-input.ts';
import type { Base, EpicRecord, EpicStatus } from '../records.ts';
import type { ExpectedTimes } from '../task/sizes.ts';
import { newTask, type Suspended, type Task, type TaskDefaults, type TaskDraft } from '../task/task.ts';
import type { Amendment } from './amendment.ts';
import { defaultBudget } from './budget.ts';
import { type EpicCheck, type CheckDraft, checksKey } from './checks.ts';
import type { Following } from './following.ts';
import type { Framing, Vote } from './reviews.ts';

/** What an epic or a node is started with. */
export interface InstanceStart {
  root: string;
  id: string;
  instanceId: string;
  settings: BlobId;
  policy: Policy;
}

export interface EpicStart extends InstanceStart {
  goal: BlobId;
  headline: string;
  source: string;
  base: Base;
  /** Without a plan, the architect makes one. */
  plan?: TaskDraft[];
  defaults?: TaskDefaults;
  checks?: CheckDraft[];
  redBase: boolean;
  maxWaves?: number;
  /** What tasks of each size have taken in this repository. */
  expectedTimes?: ExpectedTimes;
}

export type EpicPhase = 'base' | 'framing' | 'approval' | 'planning' | 'building';

/** Why nothing will work until a person acts. */
export interface Fault {
  reason: string;
  hint?: string;
}

export interface Pause extends Fault {
  /** A person's pause only stops new work. Fleet's own also holds the barrier. */
  by: 'person' | 'fleet';
  /** Failures with this signature are the environment's, and cost no attempt. */
  signature?: string;
}

export type ChildSpec =
  | ({ kind: 'attempt'; task: string; attempt: number; order: number; base: string; settings: BlobId } & Pick<
      Task,
      'spec' | 'check'
    >)
  | { kind: 'review'; landed: Unreviewed[] }
  | { kind: 'replan'; task: string };

/** A child workflow that has not reported its end. */
export type Child = ChildSpec & {
  id: string;
  folder: string;
  budget?: number;
  cancelled?: boolean;
  /** An attempt holds a slot unless it has released it for its gates, or waits to get one back. */
  slot?: 'released' | 'wanted';
};

/** A commit, on the commit that it was made from. */
export interface Change {
  base: string;
  revision: Revision;
  files: string[];
}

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
  change: QueuedChange;
  revision: Revision;
}

/** A queued change as the barrier will stack it if all goes well: `original`, copied `onto` a commit as `commit`. */
export interface ExpectedLanding {
  task: string;
  original: string;
  onto: string;
  commit: string;
}

/** A task whose work is on top of changes that have passed their own gates, and have not landed. */
export interface EarlyStart {
  task: string;
  /** The tasks of those changes. */
  on: string[];
  /** One of them will not land as it was, so the work has to be carried over. */
  isStale?: boolean;
}

/** A green commit on its way to the epic branch, with all that follows once it is there. */
export interface Publication {
  to: Revision;
  landed: StackEntry[];
  /** The base that it merges in, and the flags of that merge. */
  base?: Base;
  flags?: Flag[];
  /** The commit that somebody pushed to the pull request, if it takes that in. */
  pushed?: string;
  /** The task that it takes out. */
  reverted?: string;
}

/** A merge that an agent has worked on, and that has not landed. */
export interface PendingSync extends Incoming {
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
  /** The `checksKey` of the checks that it judged. */
  checks?: string;
  /** It judges only what has landed, for `fleet merge --partial`, and is never concluded. */
  partial?: boolean;
}

/** What describes a step that is under way. A new run has none, so it starts these anew. */
export interface StepState {
  /** The queued changes that the barrier is working on. */
  atBarrier: QueuedChange[];
  /** From the bottom up. Read it through `expectedLandings`, which leaves out what no longer holds. */
  expected: ExpectedLanding[];
  /** The barrier is looking for a culprit, so nothing starts on top of a queued change. */
  hasRedWave: boolean;
  /** What the epic's own agents wait for, such as a usage limit. */
  waitingFor: string;
  /** The branch could not be moved, so the barrier can serve no request until a person resumes the epic. */
  isBarrierBlocked: boolean;
}

export interface EpicState extends Omit<EpicStart, 'plan'>, StepState {
  phase: EpicPhase;
  planned: boolean;
  startedAt: string;
  pause?: Pause;
  /** How it ends, once that is decided, and the command whose verdict waits for that. */
  ending?: EpicStatus & { command?: string };
  /** The status that was last made known. */
  announced?: EpicStatus;

  inventory?: BlobId;
  framing?: Framing;
  rejected: RejectedFraming[];
  /** The person wants to see the tasks before they start. */
  reviewsPlan?: boolean;
  /** While there is one, nothing starts and nothing lands. */
  amendment?: Amendment;
  checks: EpicCheck[];
  /** Tasks that wait for the architect. */
  replans: string[];

  tasks: Task[];
  children: Child[];
  /** Children in a row that closed without a report. */
  lost: number;
  /** The latest failures in a row that share a signature, by task. */
  streak?: { signature: string; tasks: string[] };
  /** The streak spans enough tasks that the gates must be tried on the head before another is charged. */
  suspectsEnvironment?: boolean;
  /** How often each signature has been seen. */
  signatures: Record<string, number>;

  head: Revision;
  queue: QueuedChange[];
  earlyStarts: EarlyStart[];
  requests: Envelope<BarrierCommand>[];
  /** The heads that `fleet pr` waits to push. */
  pushes: Envelope<PushCommand>[];
  wave: number;
  /** In lockstep, while a wave is open: those of its tasks that have not started. */
  drawn?: string[];
  /** The gates and the check scripts that recent trees have passed under the present settings, oldest first. */
  green: { tree: string; gates: string[] }[];
  /** The tree that last passed in a fresh copy, with the `checksKey` of the checks that ran there. */
  coldGreen?: string;
  /** How long the commands of the last wave gate took. */
  suiteMs: number;
  /** The machine's cores, if they were all busy during the last wave gate. */
  busyCores?: number;
  /** The share of recent changes that turned their wave red. */
  redRate: number;
  /** The `flakeKeys` of failures that went away when the gate ran again, oldest first. */
  flaky: string[];
  /** While this is set, the branch may be there already. */
  publishing?: Publication;
  pendingSync?: PendingSync;
  /**
   * Merges that failed or wait for permission, and that Fleet does not pay for again unasked: a push by its commit, and
   * the base whatever it has become, since a conflict outlasts the commits that come after it.
   */
  unmergeable?: { base?: boolean; push?: string };
  following?: Following;
  /** Those that belong to no task. */
  flags: Flag[];

  unreviewed: Unreviewed[];
  signoff?: Signoff;
  /** The fix-ups that have answered a no at the epic gate, and how many rounds of them Fleet started by itself. */
  replies: { reviewer: string; task: string }[];
  fixRounds: number;

  spend: EpicRecord['spend'];
  /** In tokens, from `fleet resume --budget`. */
  raisedBudget?: number;
  /** Numbers jobs and dispatches. */
  serial: number;
}

/** Some keys of the state, for reading. */
export type StateView<K extends keyof EpicState = keyof EpicState> = Readonly<Pick<EpicState, K>>;

export const NO_STEP: StepState = {
  atBarrier: [],
  expected: [],
  hasRedWave: false,
  waitingFor: '',
  isBarrierBlocked: false,
};

export function initialState({ plan, ...start }: EpicStart, startedAt: string): EpicState {
  return {
    ...start,
    ...NO_STEP,
    phase: 'base',
    planned: plan !== undefined,
    startedAt,
    rejected: [],
    checks: start.checks ?? [],
    replans: [],
    tasks: plan?.map((draft) => newTask(draft)) ?? [],
    children: [],
    lost: 0,
    signatures: {},
    head: { commit: start.base.commit, tree: '' },
    queue: [],
    earlyStarts: [],
    requests: [],
    pushes: [],
    wave: 0,
    green: [],
    suiteMs: 0,
    redRate: 0,
    flaky: [],
    flags: [],
    unreviewed: [],
    replies: [],
    fixRounds: 0,
    spend: {},
    serial: 0,
  };
}

export const attemptsOf = ({ children }: StateView<'children'>): (Child & { kind: 'attempt' })[] =>
  children.filter((child) => child.kind === 'attempt');

export const goalContextOf = ({ goal, framing, checks }: StateView<'goal' | 'framing' | 'checks'>): GoalContext => ({
  goal,
  framing,
  checks: checks.map(({ id, about, hidden, script }) => ({ id, about, script: hidden ? undefined : script })),
});

/** What the person has allowed the whole epic, in its framing or in its plan's defaults. */
export function grantedBy({
  framing,
  defaults,
}: StateView<'framing' | 'defaults'>): Pick<Task, 'may_touch' | 'max_files'> {
  const { may_touch = [], max_files } = framing ?? defaults ?? {};
  return { may_touch, max_files };
}

export const gatesPassedBy = ({ green }: StateView<'green'>, tree: string): string[] =>
  green.find((entry) => entry.tree === tree)?.gates ?? [];

/** Whether a task's commit is on its way to the branch, so that it is too late to change it. */
export const isLanding = ({ publishing }: StateView<'publishing'>, task: string): boolean =>
  !!publishing?.landed.some(({ change }) => change.task === task);

export const isUnmergeable = ({ unmergeable }: StateView<'unmergeable'>, { base, isPush }: Incoming): boolean =>
  isPush ? unmergeable?.push === base : !!unmergeable?.base;

/** The votes on the present head. */
export const votesOf = ({ signoff, head }: StateView<'signoff' | 'head'>): Vote[] =>
  signoff?.commit === head.commit ? signoff.votes : [];

export const objectionsOf = (state: StateView<'signoff' | 'head'>): Vote[] =>
  votesOf(state).filter(({ approve }) => !approve);

/** Whether the votes are about the checks as they now are. One that was changed and changed back has to run again. */
export const judgesPresentChecks = ({ signoff, checks }: StateView<'signoff' | 'checks'>): boolean =>
  (signoff?.checks ?? '') === checksKey(checks) &&
  checks.every(({ id, now }) => now === 'green' || signoff?.votes.some(({ fixes }) => fixes === id));

export const isSignoffConcluded = (state: StateView<'signoff' | 'head' | 'checks'>): boolean =>
  state.signoff?.commit === state.head.commit && state.signoff.concluded && judgesPresentChecks(state);

/** Fleet's own bound on spend, in tokens. A budget in the config replaces it. */
export function budgetOf({ policy, tasks, raisedBudget = 0 }: StateView): number | undefined {
  return policy.hasBudget ? undefined : Math.max(defaultBudget(tasks), raisedBudget);
}

type RepairKeys = 'redBase' | 'head' | 'base';

/** With `--red-base`, until a first task has made it green. */
export const isRepairing = ({ redBase, head, base }: StateView<RepairKeys>): boolean =>
  redBase && head.commit === base.commit;

/** One at a time, each task passes the barrier before the next starts, and scopes do not matter. */
export const runsAlone = (state: StateView<RepairKeys | 'policy'>): boolean =>
  state.policy.waves.concurrency === 1 || isRepairing(state);
