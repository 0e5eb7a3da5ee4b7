// What an error of the protocol says about the model call behind it.
import type { RequestError } from '@agentclientprotocol/sdk/unstable';
import type { ModelFailure } from '../program/model-failure.ts';

export const AUTH_REQUIRED = -32000;

const DETAIL_LENGTH = 1000;
/** The protocol's own codes for a missing login, a quota and an overloaded service. */
const STATUS_OF_CODE: Record<number, number> = { [AUTH_REQUIRED]: 401, [-32003]: 429, [-32004]: 503 };
/** Such as `"status":429`, `HTTP 429`, `API Error: 429`, or a text that starts with the number. */
const STATUS_IN_TEXT = /(?:\b(?:status(?:[ _]?code)?|HTTP|error|code)\W{1,4}|^|")([45]\d\d)\b(?![.:]\d)/im;
const RATE_LIMIT = /rate[ _-]?limit|too many requests|usage limit|resource[ _]exhausted/i;

/** Most programs answer every failure with "Internal error", and give the provider's words as the error's data. */
export function failureOf({ code, message, data }: RequestError): ModelFailure {
  const detail = (typeof data === 'string' ? data : (JSON.stringify(data) ?? '')).slice(0, DETAIL_LENGTH);
  const text = `${message} ${detail}`.trim();
  const status = code >= 400 && code < 600 ? code : STATUS_OF_CODE[code];
  return status ? { status, message: text } : failureIn(text);
}

export function failureIn(message: string): ModelFailure {
  const status = Number(STATUS_IN_TEXT.exec(message)?.[1]) || (RATE_LIMIT.test(message) ? 429 : undefined);
  return { status, message };
}
