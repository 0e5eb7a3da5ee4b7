// Everything that crosses a workflow's edge: how each is started, what it is told, and what it reports.
import type { SignalDefinition } from '@temporalio/common';
import { defineQuery, defineSignal } from '@temporalio/workflow';
import type { Flag } from '../lib/domain/attempt/flags.ts';
import type { PermissionRequest } from '../lib/domain/attempt/permission.ts';
import type { Progress } from '../lib/domain/attempt/progress.ts';
import type { Command, Envelope, Verdict } from '../lib/domain/commands.ts';
import type { Finding, Replan } from '../lib/domain/epic/reviews.ts';
import type { Change, Fault, InstanceStart } from '../lib/domain/epic/state.ts';
import type { Span } from '../lib/domain/events.ts';
import type { BlobId } from '../lib/domain/ids.ts';
import type { Job } from '../lib/domain/job.ts';
import type { Message, Question, Tier } from '../lib/domain/messages.ts';
import type { GateName, Policy, Red } from '../lib/domain/policy.ts';
import type { GoalContext, Landing, PromptInput } from '../lib/domain/prompt-input.ts';
import type { EpicStatus } from '../lib/domain/records.ts';
import type { Usage } from '../lib/domain/usage.ts';
import type { RunnerAcceptance } from '../lib/remote/assignment.ts';

// A payload that this root did not sign arrives as null.

/** From a person to an epic or a node. Each command is a Signal of its own name. */
export const commandSignal = (type: Command['type']): SignalDefinition<[Envelope | null]> => defineSignal(type);
/** From a child to its epic, in whichever run that now is. */
export const reportSignal = defineSignal<[Report | null], 'report'>('report');
/** From an epic to a running attempt. */
export const mailSignal = defineSignal<[Message | null], 'mail'>('mail');
/** From an epic to an attempt that wants a slot. `stale` says that its base will not land. */
export const slotSignal = defineSignal<['granted' | 'stale' | null], 'slot'>('slot');
/** From a runner to the attempt that it has taken. */
export const acceptedSignal = defineSignal<[RunnerAcceptance | null], 'accepted'>('accepted');

/** The verdict on a command, by its id. Null until there is one. */
export const verdictQuery = defineQuery<Verdict | null, [string], 'verdict'>('verdict');
/** An epic's present status, and the journal batch that shows it. */
export const statusQuery = defineQuery<EpicStatus & { instanceId: string; batch: number }, [], 'status'>('status');

export interface NodeStart extends InstanceStart {
  charter: BlobId;
  commit: string;
  agent: string;
  model?: string;
  parent?: { id: string; instanceId: string };
}

/** What every child of an epic is given. */
export interface ChildInput {
  root: string;
  epic: string;
  job: Job;
  policy: Policy;
  /** The commit that it works on. */
  base: string;
}

export interface AttemptInput extends ChildInput {
  attempt: number;
  agent: string;
  tests: boolean;
  promptInput: Extract<PromptInput, { kind: 'edit' }>;
  progress: Progress;
  messages: Message[];
  /** Whether another agent may have its slot while its gates run. */
  releasesSlot: boolean;
  /** Whether its base holds changes that have not landed. */
  isEarly: boolean;
  /** The `flakeKeys` of failures that have gone away before, when their gate ran again. */
  flaky: string[];
}

export interface ReviewInput extends ChildInput {
  goalContext: GoalContext;
  landed: Landing[];
  /** Titles of the tasks that are still to come. */
  pending: string[];
}

export interface ReplanInput extends ChildInput {
  agent: string;
  promptInput: Extract<PromptInput, { kind: 'replan' }>;
}

/** The ways in which any child can end without a result. `lost` is the epic's word for one that returned nothing. */
export type Interruption = ({ kind: 'needs_user' } & Fault) | { kind: 'stopped' } | { kind: 'lost' };

export type AttemptResult =
  | { kind: 'passed'; change: Change; gates: GateName[]; flags: Flag[] }
  | { kind: 'unchanged'; why: string }
  | { kind: 'permission'; request: PermissionRequest }
  | { kind: 'failed'; red: Red }
  | { kind: 'asked'; question: Question }
  | { kind: 'blocked'; why: string }
  /** Its agent says that a check is wrong. */
  | { kind: 'disputed'; why: string }
  /** It started early, on a change that will not land. */
  | { kind: 'stale' }
  /** It lost its runner, and can go on from its `progress` on another. */
  | { kind: 'displaced'; reason: string };

export type ReviewResult = { kind: 'reviewed'; found: number; confirmed: Finding[]; errors: string[] };

export type ReplanResult = { kind: 'replanned'; error?: string } & Replan;

/** What a child returns. */
export interface ChildResult {
  type: 'ended';
  instanceId: string;
  result: AttemptResult | ReviewResult | ReplanResult | Interruption;
  spend: Usage;
  /** Only attempts have these. */
  progress?: Progress;
  spans?: Span[];
  reviewSpend?: Usage;
}

/** What a child signals while it runs. */
export type ChildUpdate =
  | { type: 'delivered'; messages: string[]; tier: Tier }
  | { type: 'waiting'; reason: string }
  | { type: 'slot'; slot: 'released' | 'wanted' }
  | ({ type: 'repair'; round: number } & Red)
  | ({ type: 'fallback' } & Fallback);

/** One agent takes a turn that another cannot. */
export interface Fallback {
  agent: string;
  fallback: string;
  reason: string;
}

export type Report = (ChildUpdate | ChildResult) & { instanceId: string; child: string };
