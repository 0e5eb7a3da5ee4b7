// How a turn ends when its provider refuses it or is not there.
import { turnEndFor } from '../../../lib/agents/program/model-failure.ts';
import { fail } from '../../support/model-server.ts';
import { INSTALLS } from '../../support/real-agents.ts';
import { conversation } from '../conversation.ts';

const SPEND_LIMIT =
  'You have reached your specified API usage limits. You will regain access on 2099-04-01 at 00:00 UTC.';
const EXTRA_USAGE = "You're out of extra usage. Add more at claude.ai/settings/usage and keep going.";
const NOT_IN_PLAN = "The 'large' model is not supported when using Codex with a ChatGPT account.";
const TOMORROW = Date.now() + 24 * 3_600_000;

const unpaid = { kind: 'broken', hint: expect.stringContaining('Add credit') };
const noModel = { kind: 'broken', hint: expect.stringContaining('`model`') };
const outage = { kind: 'fault', outage: true };
const crash = { kind: 'fault', outage: undefined };

test.each([
  [400, 'Your credit balance is too low to access the Anthropic API.', unpaid],
  [400, 'Third-party apps now draw from your extra usage, not your plan limits.', unpaid],
  [400, 'Budget has been exceeded! Current cost: 11, Max budget: 10', unpaid],
  [403, 'Your team has used all available credits or reached its monthly spending limit.', unpaid],
  [429, 'Your workspace is out of credits. Add credits to continue.', unpaid],
  [429, "You've hit your usage limit. Upgrade to Plus, or purchase more credits.", { kind: 'limited' }],
  [429, 'You exceeded your current quota, please check your plan. Please retry in 20s.', { kind: 'limited' }],
  [400, 'The provided model identifier is invalid.', noModel],
  [400, 'API key not valid. Please pass a valid API key.', { kind: 'broken', hint: 'Log in.' }],
  [400, 'thinking.budget_tokens: Input should be greater than or equal to 1024', { kind: 'failed' }],
  [400, 'prompt is too long', { kind: 'failed' }],
  [529, 'Overloaded', outage],
  [undefined, 'getaddrinfo EAI_AGAIN', outage],
  [undefined, 'Unable to connect: self-signed certificate', crash],
  [undefined, 'TypeError: undefined is not an object', crash],
  [undefined, 'Could not load credentials from any providers', { kind: 'broken' }],
])('%s %s', (status, message, end) => {
  expect({ outage: undefined, ...turnEndFor({ status, message }, { hint: 'Log in.' }) }).toMatchObject(end);
});

test('an account that is out of credits waits, if the provider says when its plan resets', () => {
  const failure = { status: 429, message: 'Your workspace is out of credits.', resetsAt: TOMORROW };
  expect(turnEndFor(failure, { hint: '' })).toEqual({ kind: 'limited', resetsAt: TOMORROW });
});

test.each([
  ['claude', 400, { message: SPEND_LIMIT }, { ...unpaid, reason: expect.stringContaining('2099-04-01') }],
  ['claude', 400, { message: EXTRA_USAGE }, unpaid],
  ['codex', 400, { message: NOT_IN_PLAN }, noModel],
  ['codex', 429, { code: 'insufficient_quota' }, unpaid],
  ['codex', 429, { code: 'usage_not_included' }, unpaid],
  ['codex', 402, {}, unpaid],
  ['pi', 400, { message: EXTRA_USAGE }, unpaid],
  ['pi', 429, { code: 'usage_not_included' }, unpaid],
  ['current-pi', 400, { message: EXTRA_USAGE }, unpaid],
  ['current-pi', 429, { code: 'usage_not_included' }, unpaid],
  ['opencode', 400, { message: SPEND_LIMIT }, unpaid],
  ['opencode', 429, { code: 'insufficient_quota' }, unpaid],
])('%s pauses on a %s with %j', async (driver, status, error, end) => {
  const { run } = await conversation(driver, () => fail(status, error));
  expect((await run('Work.')).end).toMatchObject(end);
});

test.each(INSTALLS)('%s calls a provider that drops every connection an outage', async (driver) => {
  const { run } = await conversation(driver, () => Promise.reject(new Error('Cut.')));
  expect((await run('Work.')).end).toMatchObject(outage);
});
