// Every way in which an epic's state changes. Each function returns the keys that get a new value, and changes nothing.
//
//   phase: base -> framing <-> approval -> planning -> building      (a plan goes from base to building)
//
// `pause` and `ending` can be set in any phase. Tasks have their own transitions, in ../task/transitions.ts.
import { plural } from '../../text/format.ts';
import type { Flag } from '../attempt/flags.ts';
import type { BarrierCommand, Envelope, Incoming, PushCommand } from '../commands.ts';
import type { BlobId, Revision } from '../ids.ts';
import type { Red } from '../policy.ts';
import type { RejectedFraming } from '../prompt-input.ts';
import type { EpicStatus, Role } from '../records.ts';
import type { Task } from '../task/task.ts';
import { addUsage, NO_USAGE, type Usage } from '../usage.ts';
import type { Amendment, AmendmentProposal } from './amendment.ts';
import { type EpicCheck, type CheckDraft, checksKey } from './checks.ts';
import type { Following, FollowRequest } from './following.ts';
import { type Framing, MAX_GENERATIONS, type Vote } from './reviews.ts';
import {
  type Child,
  type EpicState,
  type ExpectedLanding,
  gatesPassedBy,
  isRepairing,
  objectionsOf,
  type Pause,
  type PendingSync,
  type Publication,
  type QueuedChange,
  type StateView,
  type Unreviewed,
  votesOf,
} from './state.ts';

export type Update = Partial<EpicState>;

/** Different tasks in a row that must fail in one way before the environment is suspected. */
const SUSPICIOUS_STREAK = 3;
const REMEMBERED_TREES = 100;
const REMEMBERED_FLAKES = 100;
/** How much one change counts in the red rate. */
const RED_RATE_WEIGHT = 0.1;

// The epic as a whole.

/** The first fault is the one that a person needs to see. */
export const paused = (state: StateView, pause: Pause): Update => (state.pause?.by === 'fleet' ? {} : { pause });

/** Reviewers who said no are asked again. What was judged under other settings proves nothing about new ones. */
export function resumed(state: StateView, reload?: Pick<EpicState, 'settings' | 'policy'>): Update {
  const update = { pause: undefined, lost: 0 };
  if (reload && reload.settings !== state.settings)
    return { ...update, ...reload, green: [], coldGreen: undefined, signoff: undefined };
  const { signoff } = state;
  return signoff && objectionsOf(state).length > 0 ? { ...update, signoff: { ...signoff, concluded: false } } : update;
}

export const ended = (state: StateView, ending: EpicState['ending']): Update => ({ ending: state.ending ?? ending });
export const statusAnnounced = (_: StateView, announced: EpicStatus): Update => ({ announced });
export const budgetRaised = (_: StateView, raisedBudget: number): Update => ({ raisedBudget });
export const agentWaits = (_: StateView, waitingFor: string): Update => ({ waitingFor });
export const serialTaken = ({ serial }: StateView): Update => ({ serial: serial + 1 });

export const spent = ({ spend }: StateView, role: Role, usage: Usage): Update => ({
  spend: { ...spend, [role]: addUsage(spend[role] ?? NO_USAGE, usage) },
});

// Planning.

export const baseAccepted = ({ planned }: StateView): Update => ({ phase: planned ? 'building' : 'framing' });
export const inventoryTaken = (_: StateView, inventory: BlobId): Update => ({ inventory });
export const framingApproved = (_: StateView, reviewsPlan?: boolean): Update => ({ phase: 'planning', reviewsPlan });

export function framed({ checks }: StateView, framing: Framing, proposed: CheckDraft[]): Update {
  const kept = checks.filter(({ byPerson }) => byPerson);
  const added = proposed.filter(({ id }) => !kept.some((check) => check.id === id));
  return { framing, phase: 'approval', checks: [...added, ...kept] };
}

export const PLAN_REVIEW: Pause = { reason: 'The tasks are planned, and wait for you to look at them.', by: 'person' };

export const tasksPlanned = (state: StateView): Update => ({
  phase: 'building',
  ...(state.reviewsPlan && paused(state, PLAN_REVIEW)),
});

export const framingRejected = ({ rejected }: StateView, rejection: RejectedFraming): Update => ({
  phase: 'framing',
  framing: undefined,
  rejected: [...rejected, rejection],
});

export const amendmentChanged = (_: StateView, amendment: Amendment | undefined): Update => ({ amendment });

/** The reviewers' votes were on another goal. */
export const amendmentApproved = (_: StateView, goal: BlobId, { framing }: AmendmentProposal): Update => ({
  ...{ goal, framing, amendment: undefined },
  ...{ signoff: undefined, fixRounds: 0 },
});

export const replanRequested = ({ replans }: StateView, task: string): Update => ({
  replans: [...new Set([...replans, task])],
});

export const replansDropped = ({ replans }: StateView, tasks: string[]): Update => ({
  replans: replans.filter((id) => !tasks.includes(id)),
});

// Checks.

/** A check that a person has changed since it began to run keeps waiting for a run of its own. */
export const checkRan = ({ checks }: StateView, { id, script }: EpicCheck, result: Partial<EpicCheck>): Update => ({
  checks: checks.map((check) => (check.id === id && check.script === script ? { ...check, ...result } : check)),
});

/** Adds or replaces a check. What it now asks for gets fix rounds of its own. */
export function checkWritten({ checks }: StateView, draft: CheckDraft): Update {
  const before = checks.find(({ id }) => id === draft.id);
  const check = { ...(before?.script === draft.script && before), ...draft, byPerson: true };
  return { checks: before ? checks.map((each) => (each === before ? check : each)) : [...checks, check], fixRounds: 0 };
}

export const checkDropped = ({ checks }: StateView, id: string): Update => ({
  checks: checks.filter((check) => check.id !== id),
});

// Child workflows and their failures.

export const childStarted = ({ children, unreviewed }: StateView, child: Child): Update => ({
  children: [...children, child],
  unreviewed: child.kind === 'review' ? unreviewed.filter((each) => !child.landed.includes(each)) : unreviewed,
});

export const childCancelled = ({ children }: StateView, id: string): Update => ({
  children: children.map((child) => (child.id === id ? { ...child, cancelled: true } : child)),
});

export const slotChanged = ({ children }: StateView, id: string, slot: Child['slot']): Update => ({
  children: children.map((child) => (child.id === id ? { ...child, slot } : child)),
});

export const childEnded = ({ children, lost }: StateView, id: string, wasLost: boolean): Update => ({
  children: children.filter((child) => child.id !== id),
  lost: wasLost ? lost + 1 : 0,
});

export const signatureSeen = ({ signatures }: StateView, signature: string): Update => ({
  signatures: { ...signatures, [signature]: (signatures[signature] ?? 0) + 1 },
});

export function taskFailed(state: StateView, task: string, { gate }: Red, signature: string): Update {
  // Running the gates on the head says nothing about an agent's crash or a change that is too wide.
  const isComparable = gate !== 'agent' && gate !== 'scope' && !isRepairing(state);
  let { streak } = state;
  if (streak?.signature === signature) streak = { signature, tasks: [...streak.tasks, task] };
  else if (!state.suspectsEnvironment) streak = isComparable ? { signature, tasks: [task] } : undefined;
  return { streak, suspectsEnvironment: new Set(streak?.tasks).size >= SUSPICIOUS_STREAK };
}

export const environmentChecked = (): Update => ({ streak: undefined, suspectsEnvironment: false });

// Waves and the barrier.

export const changeQueued = ({ queue, streak, suspectsEnvironment }: StateView, change: QueuedChange): Update => ({
  queue: [...queue, change],
  streak: suspectsEnvironment ? streak : undefined,
});

/** It has not landed, so what was built on it is stale. */
export const changeDequeued = (state: StateView, task: string): Update => ({
  ...withoutChange(state, task),
  earlyStarts: state.earlyStarts.map((start) => (start.on.includes(task) ? { ...start, isStale: true } : start)),
});

export const changeLanded = (state: StateView, task: string): Update => ({
  ...withoutChange(state, task),
  earlyStarts: state.earlyStarts
    .map((start) => ({ ...start, on: start.on.filter((other) => other !== task) }))
    .filter((start) => start.task !== task && (start.isStale ?? start.on.length > 0)),
  redRate: state.redRate * (1 - RED_RATE_WEIGHT),
});

const withoutChange = ({ queue, atBarrier }: StateView, task: string): Update => ({
  queue: queue.filter((change) => change.task !== task),
  atBarrier: atBarrier.filter((change) => change.task !== task),
});

/** @param on The queued changes that its new base holds. */
export const baseChosen = ({ earlyStarts }: StateView, task: string, on: string[]): Update => ({
  earlyStarts: [...earlyStarts.filter((start) => start.task !== task), ...(on.length > 0 ? [{ task, on }] : [])],
});

export const baseGivenUp = ({ earlyStarts }: StateView, task: string): Update => ({
  earlyStarts: earlyStarts.map((start) => (start.task === task ? { ...start, isStale: true } : start)),
});

export const landingsExpected = (_: StateView, expected: ExpectedLanding[]): Update => ({ expected });
export const redWaveChanged = (_: StateView, hasRedWave: boolean): Update => ({ hasRedWave });

export const culpritFound = ({ redRate }: StateView): Update => ({
  redRate: redRate + (1 - redRate) * RED_RATE_WEIGHT,
});

export const flakeSeen = ({ flaky }: StateView, keys: string[]): Update => ({
  flaky: [...flaky.filter((known) => !keys.includes(known)), ...keys].slice(-REMEMBERED_FLAKES),
});

export const barrierTook = ({ atBarrier }: StateView, changes: QueuedChange[]): Update => ({
  atBarrier: [...atBarrier, ...changes],
});

export const barrierReleased = ({ atBarrier }: StateView, changes = atBarrier): Update => ({
  atBarrier: atBarrier.filter((change) => !changes.includes(change)),
});

export const barrierBlocked = (_: StateView, isBarrierBlocked: boolean): Update => ({ isBarrierBlocked });

export const requestQueued = ({ requests }: StateView, request: Envelope<BarrierCommand>): Update => ({
  requests: [...requests, request],
});

export const requestServed = ({ requests }: StateView): Update => ({ requests: requests.slice(1) });

export const pushQueued = ({ pushes }: StateView, push: Envelope<PushCommand>): Update => ({
  pushes: [...pushes, push],
});

export const pushPrepared = ({ pushes }: StateView): Update => ({ pushes: pushes.slice(1) });
export const waveStarted = ({ wave }: StateView): Update => ({ wave: wave + 1 });
/** Without `drawn`, the lockstep wave is closed. */
export const lockstepAdvanced = (_: StateView, drawn?: string[]): Update => ({ drawn });

export const waveLimitReached = (state: StateView): Update => ({
  ...paused(state, { reason: `It has run ${plural(state.wave, 'wave')}, as --max-waves asked.`, by: 'fleet' }),
  maxWaves: undefined,
});

/** @param settings Those under which the gates ran. A result under earlier ones is not kept. */
export function gatesPassed(state: StateView, tree: string, passed: string[], settings: BlobId): Update {
  if (settings !== state.settings) return {};
  const gates = [...new Set([...gatesPassedBy(state, tree), ...passed])];
  return { green: [...state.green.filter((entry) => entry.tree !== tree), { tree, gates }].slice(-REMEMBERED_TREES) };
}

export const gatesForgotten = ({ green }: StateView, tree: string): Update => ({
  green: green.filter((entry) => entry.tree !== tree),
});

export const coldGatesPassed = (state: StateView, coldGreen: string, settings: BlobId): Update =>
  settings === state.settings ? { coldGreen } : {};

export const suiteTimed = (_: StateView, suiteMs: number, busyCores?: number): Update => ({ suiteMs, busyCores });
export const syncSaved = (_: StateView, pendingSync: PendingSync | undefined): Update => ({ pendingSync });
/** A person's commit may be the merge that Fleet could not make. */
export const headAdopted = (_: StateView, head: Revision): Update => ({ head, unmergeable: undefined });
export const publishStarted = (_: StateView, publishing: Publication): Update => ({ publishing });
export const publishAbandoned = (): Update => ({ publishing: undefined });

export const syncFailed = ({ unmergeable }: StateView, { base, isPush }: Incoming): Update => ({
  unmergeable: { ...unmergeable, ...(isPush ? { push: base } : { base: true }) },
});

export const published = (state: StateView, { to, base, pushed, reverted, flags = [] }: Publication): Update => ({
  head: to,
  publishing: undefined,
  ...(base && { base, unmergeable: { push: state.unmergeable?.push } }),
  ...((base || pushed) && { pendingSync: undefined, flags: [...state.flags, ...flags] }),
  ...(reverted && { unreviewed: state.unreviewed.filter(({ task }) => task !== reverted) }),
});

// The pull request.

/** Following the same pull request again repeats nothing. */
export function followRequested({ following }: StateView, request: FollowRequest): Update {
  const isSame = following?.published?.url === request.published?.url;
  const { handled = [], answered = [] } = (isSame && following) || {};
  const { remote, draft, intervalMs, acceptedFlags, published } = request;
  const asked = { remote, draft, intervalMs, acceptedFlags, published };
  return { following: { ...asked, isActive: true, handled, answered, notBefore: following?.notBefore } };
}

export const followingChanged = ({ following }: StateView, change: Partial<Following>): Update => ({
  following: following && { ...following, ...change },
});

/** What a pull request's reviewers ask for gets fix rounds of its own at the epic gate. */
export const fixRoundsRenewed = (): Update => ({ fixRounds: 0 });

// Review.

export function reviewNeeded({ policy, unreviewed }: StateView, task: Task, commit: string): Update {
  const { id, title, spec, generation = 0 } = task;
  if (policy.reviewers.length === 0 || generation >= MAX_GENERATIONS) return {};
  return { unreviewed: [...unreviewed, { task: id, title, commit, spec, generation }] };
}

export const reviewInterrupted = ({ unreviewed }: StateView, landed: Unreviewed[]): Update => ({
  unreviewed: [...landed, ...unreviewed],
});

export const flagRaised = ({ flags }: StateView, flag: Flag): Update => ({ flags: [...flags, flag] });

/** A yes to this same commit stands, unless it was about a part of the goal and this is about all of it. */
export const signoffStarted = (state: StateView, partial?: boolean): Update => ({
  signoff: {
    commit: state.head.commit,
    checks: checksKey(state.checks),
    votes: state.signoff?.partial && !partial ? [] : votesOf(state).filter(({ approve }) => approve),
    concluded: false,
    partial,
  },
});

// `--reload` ends a sign-off that is under way, and then its votes count for nothing.
export const voted = ({ signoff }: StateView, vote: Vote): Update => ({
  signoff: signoff && { ...signoff, votes: [...signoff.votes, vote] },
});

export const signoffConcluded = ({ signoff }: StateView): Update => ({
  signoff: signoff && { ...signoff, concluded: true },
});

export const objectionAnswered = ({ replies }: StateView, reviewer: string, task: string): Update => ({
  replies: [...replies, { reviewer, task }],
});

export const fixRoundStarted = ({ fixRounds }: StateView): Update => ({ fixRounds: fixRounds + 1 });
