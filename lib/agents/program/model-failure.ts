import type { TurnEnd } from '../driver.ts';

/** A model call that failed, as the program's events describe it. It is never derived from what the agent says. */
export interface ModelFailure {
  /** The HTTP status. There is none if the connection or the stream broke. */
  status?: number;
  message: string;
  /** The start of the provider's own response, whose error code the program's message may leave out. */
  body?: string;
  /** When to try again, in epoch milliseconds. */
  resetsAt?: number;
}

const DEFAULT_WAIT = 60_000;
const SHORTEST_WAIT = 1000;
const QUICK_RETRIES = 2;
const QUICK_WAIT = 15_000;
/** A longer wait is a reset that the provider named, and not a program's own backoff. */
const LONGEST_BACKOFF = 5 * 60_000;

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'i');

// Providers agree on no status for these, and neither waiting nor a new attempt helps.
const UNPAID = anyOf(
  /credit balance is too low|insufficient[ _](?:quota|balance|credits|funds)|out of credits|used all available credits/,
  /exceeded your current quota, please check your plan|quota exceeded\. check your plan/,
  /specified (?:\w+ )?API usage limits|spend(?:ing)?[ _](?:cap|limit)|budget (?:has been )?exceeded|budget_exceeded/,
  /billing[ _](?:hard[ _]limit|not[ _]active|error)|usage_not_included|to use Codex with your ChatGPT plan/,
);
/** With a 429, these words describe a window that resets. */
const OVER_PLAN = /extra usage|usage limit|usage credits/i;
const NO_MODEL = anyOf(
  /model is not (?:supported|available)|model_not_found|model identifier is invalid|not a valid model/,
  /(?:invalid|unknown|unsupported) model\b|model \S+ does not exist|on-demand throughput isn.t supported/,
);
const BAD_LOGIN = /API key not valid|API key expired|incorrect API key|organization has been disabled/i;
const NO_CLOUD_LOGIN = anyOf(
  /cloud_credential_error|no AWS credentials|failed to resolve Amazon Bedrock auth/,
  /(?:could not|failed to) load (?:\w+ ){0,3}credentials/,
);
const UNREACHABLE = anyOf(
  /connect|network|socket|fetch failed|sending request|stream|terminated|timed? ?out|ENOTFOUND|EAI_AGAIN/,
  /overloaded|unavailable|at capacity|high demand|server[ _]error|api_error/,
);

const isTemporary = ({ status }: ModelFailure): boolean =>
  status === undefined || status >= 500 || status === 408 || status === 409;

/** An error with no status may also be the program's own, or a certificate that no wait will make trusted. */
const isOutage = ({ status, message }: ModelFailure): boolean =>
  status !== undefined || (UNREACHABLE.test(message) && !/certificate/i.test(message));

const textOf = ({ message, body = '' }: ModelFailure): string => `${message}\n${body}`;

function isUnpaid(failure: ModelFailure): boolean {
  const { status, resetsAt = 0 } = failure;
  const text = textOf(failure);
  if (status !== 429) return status === 402 || UNPAID.test(text) || OVER_PLAN.test(text);
  return UNPAID.test(text) && !/retry in/i.test(text) && resetsAt < Date.now() + LONGEST_BACKOFF;
}

export const isRefusedLogin = (failure: ModelFailure): boolean =>
  failure.status === 401 || failure.status === 403 || BAD_LOGIN.test(textOf(failure));

/** Whether to let the program try again by itself. That way a short outage does not end the turn. */
export function mayRetry(failure: ModelFailure, attempt: number): boolean {
  const { status, resetsAt } = failure;
  const soon = resetsAt === undefined ? isTemporary(failure) : resetsAt < Date.now() + QUICK_WAIT;
  return soon && attempt <= QUICK_RETRIES && (status === 429 || isTemporary(failure));
}

export function turnEndFor(failure: ModelFailure, login: { source?: string; hint: string }): TurnEnd {
  const { status, message, resetsAt = Date.now() + DEFAULT_WAIT } = failure;
  const reason = `The model call failed${status ? ` with status ${status}` : ''}: ${message}`;
  if (isUnpaid(failure)) {
    const account = login.source ? `the account behind ${login.source}` : 'the account';
    const hint = `Add credit to ${account} or raise its limit, or use another. ${login.hint}`;
    return { kind: 'broken', reason, hint };
  }
  if (NO_CLOUD_LOGIN.test(message)) {
    const hint = "Grant the cloud's credentials in fleet.yaml: the agent's `env`, and `sandbox.read` for their files.";
    return { kind: 'broken', reason, hint };
  }
  if (status === 404 || (status !== 429 && !isTemporary(failure) && NO_MODEL.test(textOf(failure)))) {
    return { kind: 'broken', reason, hint: "Correct the agent's `model` in fleet.yaml, then check it: fleet doctor" };
  }
  if (isRefusedLogin(failure)) {
    const subject = login.source ? `The login from ${login.source} was refused` : 'The agent has no login';
    return { kind: 'broken', reason: `${subject}: ${message}`, hint: login.hint };
  }
  if (status === 429) return { kind: 'limited', resetsAt: Math.max(resetsAt, Date.now() + SHORTEST_WAIT) };
  if (!isTemporary(failure)) return { kind: 'failed', reason };
  return isOutage(failure) ? { kind: 'fault', reason, outage: true } : { kind: 'fault', reason };
}
