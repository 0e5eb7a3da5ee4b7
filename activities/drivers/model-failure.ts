import type { TurnEnd } from './driver.ts';

/** A model call that failed, as the program's events describe it. Never made from what the agent says. */
export interface ModelFailure {
  /** The HTTP status. There is none if the connection or the stream broke. */
  status?: number;
  message: string;
  /** When to try again, in epoch milliseconds. */
  resetsAt?: number;
}

const DEFAULT_WAIT = 60_000;
const SHORTEST_WAIT = 1000;
const QUICK_RETRIES = 2;
const QUICK_WAIT = 15_000;
/** An empty account comes as a 400 from one provider and a 429 from another, and no wait or new attempt cures it. */
const UNPAID = /credit balance is too low|insufficient_quota|exceeded your current quota, please check your plan/i;

const isPassing = ({ status }: ModelFailure): boolean =>
  status === undefined || status >= 500 || status === 408 || status === 409;

/** Whether to let the program try again by itself. That rides out a blip without ending the turn. */
export function mayRetry(failure: ModelFailure, attempt: number): boolean {
  const { status, resetsAt } = failure;
  const soon = resetsAt === undefined ? isPassing(failure) : resetsAt < Date.now() + QUICK_WAIT;
  return soon && attempt <= QUICK_RETRIES && (status === 429 || isPassing(failure));
}

export function endFor(failure: ModelFailure, login: { source?: string; hint: string }): TurnEnd {
  const { status, message, resetsAt = Date.now() + DEFAULT_WAIT } = failure;
  const reason = `The model call failed${status ? ` with status ${status}` : ''}: ${message}`;
  if (status === 402 || (UNPAID.test(message) && !/retry in/i.test(message))) {
    return { kind: 'broken', reason, hint: `Add credit to the account, or use another. ${login.hint}` };
  }
  if (status === 401 || status === 403) {
    const subject = login.source ? `The login from ${login.source} was refused` : 'The agent has no login';
    return { kind: 'broken', reason: `${subject}: ${message}`, hint: login.hint };
  }
  if (status === 404) {
    return { kind: 'broken', reason, hint: "Correct the agent's `model` in fleet.yaml, then check it: fleet doctor" };
  }
  if (status === 429) return { kind: 'limited', resetsAt: Math.max(resetsAt, Date.now() + SHORTEST_WAIT) };
  return isPassing(failure) ? { kind: 'fault', reason, outage: true } : { kind: 'failed', reason };
}
