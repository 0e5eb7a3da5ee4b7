// When Fleet stops spending on a task and hands it to a person. Code decides this; no model is asked.
import { agentFor } from '../attempt/agent-choice.ts';
import type { Policy } from '../policy.ts';
import { literalScope } from '../../globs/scope.ts';
import type { LastFailure, Task } from './task.ts';
import { plural } from '../../text/format.ts';

const DEMOTIONS_BEFORE_ALONE = 2;
export const MAX_ASKS = 5;

export interface Consequence {
  change: Partial<Task>;
  /** Why the task goes to a person, if it does. */
  escalation?: string;
}

export function afterFailure(task: Task, lastFailure: LastFailure, signature: string, policy: Policy): Consequence {
  const retryCounts = { ...task.retryCounts, failures: task.retryCounts.failures + 1, signature };
  const change = { ...backToReady(lastFailure), failures: task.failures + 1, retryCounts };
  const sameAgent = agentFor(policy, { ...task, retryCounts }) === agentFor(policy, task);
  if (sameAgent && signature === task.retryCounts.signature)
    return { change, escalation: 'failed the same way twice in a row' };
  if (retryCounts.failures >= policy.attempts)
    return { change, escalation: `failed ${plural(retryCounts.failures, 'attempt')}` };
  return { change };
}

/** Whether nothing else may land between the start of the task's next attempt and its own landing. */
export const mustGoAlone = (task: Task): boolean => task.retryCounts.demotions >= DEMOTIONS_BEFORE_ALONE;

/**
 * A demotion is no failed attempt. The files that the change really touched are a better scope than the prediction.
 * @param overtaken Whether the head moved after the change was made, so that the fault need not be its own.
 */
export function afterDemotion(task: Task, lastFailure: LastFailure, files: string[], overtaken: boolean): Consequence {
  const retryCounts = { ...task.retryCounts, demotions: task.retryCounts.demotions + 1, signature: undefined };
  const change = {
    ...backToReady(lastFailure),
    demotions: task.demotions + 1,
    retryCounts,
    scope: files.map(literalScope),
  };
  return overtaken || !mustGoAlone(task)
    ? { change }
    : { change, escalation: `was demoted ${retryCounts.demotions} times` };
}

/** Takes back one failure that was the environment's fault, and the escalation that it led to. */
export function afterRefund(task: Task): Partial<Task> {
  const retryCounts = {
    ...task.retryCounts,
    failures: Math.max(0, task.retryCounts.failures - 1),
    signature: undefined,
  };
  const refund = { failures: task.failures - 1, retryCounts, lastFailure: undefined };
  return task.escalatedFrom ? { ...refund, ...reinstated(task) } : refund;
}

export function reinstated(task: Task): Partial<Task> {
  return { state: 'ready', mode: task.escalatedFrom ?? task.mode, escalatedFrom: undefined, reason: '' };
}

function backToReady(lastFailure: LastFailure): Partial<Task> {
  return { state: 'ready', reason: lastFailure.reason, lastFailure, suspended: undefined };
}
