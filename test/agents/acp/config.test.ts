import { jest } from '@jest/globals';

jest.unstable_mockModule('@agentclientprotocol/sdk/unstable', () => {
  throw new Error('Parsing fleet.yaml loaded the SDK.');
});
const { parseConfig } = await import('../../../lib/config/config.ts');

const parse = (entry) =>
  parseConfig(`gates: { test: "true" }\nreview: { families: 0 }\nagents: { a: ${entry} }`, 'fleet.yaml');

test.each([
  ['command: [/opt/bin/gemini]', 'google'],
  ['command: [copilot]', undefined],
  ['command: [copilot], model: claude-sonnet-4.5', 'anthropic'],
  ['command: [other, acp]', undefined],
])('an agent with %s is of the family %s', (keys, family) => {
  expect(parse(`{ driver: acp, ${keys} }`).agents.a.family).toBe(family);
});

test('an agent needs a command', () => {
  expect(() => parse('{ driver: acp }')).toThrow('has the acp driver, so it needs command');
});
