import { RequestError } from '@agentclientprotocol/sdk/unstable';
import { failureOf } from '../../../lib/agents/acp/failure.ts';
import { turnEndFor } from '../../../lib/agents/program/model-failure.ts';

const INTERNAL = -32603;

test.each([
  [-32000, 'Authentication required', undefined, { kind: 'broken' }],
  [-32003, 'Quota exceeded', undefined, { kind: 'limited' }],
  [-32004, 'Overloaded', undefined, { kind: 'fault', outage: true }],
  [503, 'No', undefined, { kind: 'fault', outage: true }],
  [INTERNAL, 'Internal error', { details: '429 Slow down.' }, { kind: 'limited' }],
  [INTERNAL, 'Internal error', { statusCode: 529 }, { kind: 'fault', outage: true }],
  [INTERNAL, 'Internal error: Rate limit reached', undefined, { kind: 'limited' }],
  [INTERNAL, 'Internal error', { details: 'Connection error.' }, { kind: 'fault', outage: true }],
  [INTERNAL, 'Internal error', 'API Error: 400 Too long.', { kind: 'failed' }],
  [INTERNAL, 'Internal error', 'Your credit balance is too low.', { kind: 'broken' }],
  [INTERNAL, 'Internal error', 'x is undefined at cli.js:404:12, after 429 ms', { kind: 'fault' }],
])('P9: %d %s %j', (code, message, data, expected) => {
  const { kind, outage } = turnEndFor(failureOf(new RequestError(code, message, data)), { hint: '' });
  expect({ kind, outage }).toEqual(expected);
});
