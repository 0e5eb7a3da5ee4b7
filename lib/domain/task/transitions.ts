// Every way in which a task changes. Each function returns the keys that get a new value, and changes nothing.
//
//   spec_needed <-> ready <-> in_progress -> done        (a person can also mark any open task done or dropped)
//
// Code decides when Fleet stops spending on a task and escalates it to a person. No model is asked.
import { literalScope } from '../../globs/scope.ts';
import { plural } from '../../text/format.ts';
import { agentFor } from '../attempt/agent-choice.ts';
import type { Flag } from '../attempt/flags.ts';
import { type PermissionRequest, withAllowance } from '../attempt/permission.ts';
import { carriedOver, withNewBase, withNewSpec, withRepair } from '../attempt/progress.ts';
import type { ReplanAction } from '../epic/reviews.ts';
import type { Span } from '../events.ts';
import { type BlobId, shortCommit } from '../ids.ts';
import { attemptFolder } from '../job.ts';
import type { Policy } from '../policy.ts';
import { addUsage, type Usage } from '../usage.ts';
import { type LastFailure, noRetries, type Suspended, type Task, type TaskDraft } from './task.ts';

export type TaskUpdate = Partial<Task>;

const DEMOTIONS_BEFORE_ALONE = 2;
export const MAX_ASKS = 5;

export interface Consequence {
  update: TaskUpdate;
  /** Why the task goes to a person, if it does. */
  escalation?: string;
}

/** Whether nothing else may land between the start of the task's next attempt and its own landing. */
export const mustGoAlone = (task: Task): boolean => task.retryCounts.demotions >= DEMOTIONS_BEFORE_ALONE;

// What an attempt does to it.

export const dispatched = (attempts: number): TaskUpdate => ({ state: 'in_progress', attempts, reason: '' });
export const startedEarly = ({ earlyBases = [] }: Task, base: string): TaskUpdate => ({
  earlyBases: [...earlyBases, base],
});

export const rebased = (suspended: Suspended, base: string): TaskUpdate => ({
  suspended: { ...withNewBase(suspended), base },
});

export const attemptWaits = (reason: string): TaskUpdate => ({ reason });
export const attemptEnded = (task: Task, usage: Usage, spans: Span[]): TaskUpdate => ({
  workMs: spans.reduce((sum, { from, to }) => sum + to - from, task.workMs ?? 0),
  spend: addUsage(task.spend, usage),
  suspended: undefined,
});

/** It is ready again, and is charged nothing. With `suspended`, its attempt goes on from there. */
export const requeued = (suspended: Suspended | undefined, reason = ''): TaskUpdate => ({
  state: 'ready',
  suspended,
  reason,
  permission: undefined,
  dispute: undefined,
  isDelayed: undefined,
});

export const asked = (suspended: Suspended, question: string): TaskUpdate => ({
  suspended: { ...suspended, asks: suspended.asks + 1 },
  reason: `It asks: ${question}`,
});

export const permissionRequested = (suspended: Suspended | undefined, permission: PermissionRequest): TaskUpdate => ({
  suspended,
  permission,
  reason: `It needs permission.\n${permission.reason}`,
});

export const blocked = (task: Task, why: string, commit: string | undefined): TaskUpdate => ({
  ...escalated(task, `Its agent is blocked: ${why}`),
  lastFailure: { kind: 'blocked', reason: why, commit },
});

export function failed(task: Task, failure: LastFailure, signature: string, policy: Policy): Consequence {
  const retryCounts = { ...task.retryCounts, failures: task.retryCounts.failures + 1, signature };
  const update = { ...retried(failure), failures: task.failures + 1, retryCounts };
  const sameAgent = agentFor(policy, { ...task, retryCounts }) === agentFor(policy, task);
  if (sameAgent && signature === task.retryCounts.signature)
    return { update, escalation: 'failed the same way twice in a row' };
  if (retryCounts.failures >= policy.attempts)
    return { update, escalation: `failed ${plural(retryCounts.failures, 'attempt')}` };
  return { update };
}

/** Takes back one failure that was the environment's fault, and the escalation that it led to. */
export function refunded(task: Task): TaskUpdate {
  const failures = Math.max(0, task.retryCounts.failures - 1);
  const retryCounts = { ...task.retryCounts, failures, signature: undefined };
  const refund = { failures: task.failures - 1, retryCounts, lastFailure: undefined };
  return task.escalatedFrom ? { ...refund, ...reinstated(task) } : refund;
}

/** It waits for a person. The architect may take it back, unless it was manual already. */
export const escalated = (task: Task, reason: string): TaskUpdate => ({
  ...handedToPerson(reason),
  escalatedFrom: task.mode === 'manual' ? task.escalatedFrom : task.mode,
});

export const handedToPerson = (reason: string): TaskUpdate => ({ state: 'spec_needed', mode: 'manual', reason });

/** Only a person can judge a check that they approved. The attempt keeps its edits, and goes on once they have. */
export const disputed = (suspended: Suspended | undefined, check: string | undefined, why: string): TaskUpdate => ({
  ...handedToPerson(`Its agent says that ${check ? `the check ${check}` : 'its check'} is wrong: ${why}`),
  suspended,
  dispute: { check },
});

export const checkChanged = ({ suspended }: Task): TaskUpdate => ({ suspended: suspended && withNewSpec(suspended) });

export const foundUnchanged = (why: string): TaskUpdate => ({
  ...finished(`There was nothing to do: ${why}`),
  noChange: why,
});

// What the barrier does to it.

export const landed = (task: Task, commit: string, wave: number, flags: Flag[]): TaskUpdate => ({
  ...finished(''),
  ...{ commit, wave, flags: [...(task.flags ?? []), ...flags] },
});

export const foundOnBranch = (commit: string): TaskUpdate => ({ ...finished(''), commit });

/**
 * A demotion is no failed attempt. The files that the change really touched are a better scope than the prediction.
 * @param overtaken Whether the head moved after the change was made, so that the fault need not be its own.
 */
export function demoted(task: Task, failure: LastFailure, files: string[], overtaken: boolean): Consequence {
  const retryCounts = { ...task.retryCounts, demotions: task.retryCounts.demotions + 1, signature: undefined };
  const update = { ...retried(failure), demotions: task.demotions + 1, retryCounts, scope: files.map(literalScope) };
  return overtaken || !mustGoAlone(task)
    ? { update }
    : { update, escalation: `was demoted ${retryCounts.demotions} times` };
}

// What the architect does to it.

export const replanned = (origin: Task): TaskUpdate => ({ replans: (origin.replans ?? 0) + 1 });

export const needsReplaced = (needs: string[]): TaskUpdate => ({ needs });

export const split = (task: Task, parts: string[]): TaskUpdate => ({
  ...{ state: 'dropped', reason: 'The architect split it.', escalatedFrom: undefined },
  ...rewriteFlag(task, `replaced its spec with those of: ${parts.join(', ')}`),
});

export const rewritten = (task: Task, action: ReplanAction & { action: 'respec' }): TaskUpdate => ({
  ...reinstated(task),
  ...respecified(task, action.spec),
  ...rewriteFlag(task, `rewrote its spec to: ${action.excerpt}`),
  scope: action.scope ?? task.scope,
  ...(action.check !== undefined && { check: action.check ?? undefined }),
  // An attempt that goes on would stay on a base that lacks what the task now needs.
  ...(action.needs && { suspended: undefined }),
});

// What a person does to it. After any of these, the architect no longer takes it back.

export const claimedByPerson = (): TaskUpdate => ({ escalatedFrom: undefined });

export const allowed = (task: Task, { allowance }: PermissionRequest): TaskUpdate => ({
  ...requeued(task.suspended),
  allowed: withAllowance(task.allowed, allowance),
});

export const denied = (task: Task, { reason, allowance }: PermissionRequest, note: string): TaskUpdate => ({
  ...requeued(task.suspended && withRepair(task.suspended, { kind: 'denied', reason, note })),
  denials: [...(task.denials ?? []), { reason, edits: allowance.edits, note }],
});

export function edited(task: Task, edit: Partial<Omit<TaskDraft, 'id' | 'state'>>): TaskUpdate {
  const { spec } = edit;
  // A change that waited for permission is judged again, by the limits as they now are.
  const goesOn = (spec !== undefined && task.state === 'spec_needed') || !!task.permission;
  const isNewCheck = edit.check !== undefined && edit.check !== task.check;
  return {
    ...edit,
    ...(goesOn && requeued(task.suspended)),
    ...(isNewCheck && task.dispute && madeReady(task)),
    ...(isNewCheck && checkChanged(task)),
    ...(spec !== undefined && spec !== task.spec && respecified(task, spec)),
    // The spec is the person's own again, so there is no rewrite to flag.
    ...(spec !== undefined && { specBy: undefined, flags: [] }),
  };
}

export const madeReady = (task: Task): TaskUpdate => ({
  mode: task.mode === 'manual' ? (task.escalatedFrom ?? 'auto') : task.mode,
  retryCounts: noRetries(),
  ...(task.state !== 'in_progress' && requeued(task.suspended)),
});

export const settledByPerson = (state: 'done' | 'dropped'): TaskUpdate => ({
  ...{ state, suspended: undefined, permission: undefined, dispute: undefined },
  reason: state === 'done' ? 'A person marked it done.' : 'A person dropped it.',
});

/** The person has read the new spec, so it counts as theirs. */
export const amended = (task: Task, { title, spec, scope, check = task.check, ...limits }: TaskDraft): TaskUpdate => ({
  ...((task.escalatedFrom ?? task.dispute) && { ...madeReady(task), ...claimedByPerson() }),
  ...edited(task, { title, spec, scope, check }),
  may_touch: [...new Set([...task.may_touch, ...limits.may_touch])],
  max_files: Math.max(task.max_files ?? 0, limits.max_files ?? 0) || undefined,
});

export const delayRequested = (): TaskUpdate => ({ isDelayed: true });

/** It waits for what it now needs. Then its edits are carried over to the new head, with their session. */
export function delayed(task: Task, work: Suspended | undefined, commit = work?.thread.edits?.commit): TaskUpdate {
  if (!work || !commit) return requeued(undefined);
  const reason = 'The goal was amended, and the task had to wait for work that it now needs.';
  const carried = carriedOver(withNewSpec(work), attemptFolder(task.id, task.attempts), { commit });
  return retried({ kind: 'demoted', reason, commit, carried });
}

export const droppedByAmendment = (why: string): TaskUpdate => ({
  ...settledByPerson('dropped'),
  reason: `The amendment dropped it: ${why}`,
});

export const checkedOut = (reason: string): TaskUpdate => ({ ...requeued(undefined, reason), mode: 'manual' });

export const reverted = (commit: string): TaskUpdate => ({
  ...{ state: 'dropped', commit: null, wave: null, flags: [] },
  reason: `A person reverted it, in ${shortCommit(commit)}.`,
});

function finished(reason: string): TaskUpdate {
  return {
    state: 'done',
    reason,
    retryCounts: noRetries(),
    lastFailure: undefined,
    dispute: undefined,
    earlyBases: undefined,
  };
}

function retried(lastFailure: LastFailure): TaskUpdate {
  return { ...requeued(undefined, lastFailure.reason), lastFailure };
}

function reinstated(task: Task): TaskUpdate {
  return { state: 'ready', mode: task.escalatedFrom ?? task.mode, escalatedFrom: undefined, reason: '' };
}

/** Work in progress is kept, and its agent is told of the new spec. */
function respecified({ suspended, lastFailure }: Task, spec: BlobId): TaskUpdate {
  return {
    spec,
    denials: undefined,
    suspended: suspended && withNewSpec(suspended),
    lastFailure: lastFailure && { ...lastFailure, carried: lastFailure.carried && withNewSpec(lastFailure.carried) },
  };
}

/** A person must see that a spec which they wrote or approved is not the one that was built. */
function rewriteFlag(task: Task, what: string): TaskUpdate {
  const flag: Flag = { kind: 'spec_rewritten', task: task.id, paths: [], detail: `The architect ${what}` };
  return task.specBy ? {} : { flags: [flag] };
}
