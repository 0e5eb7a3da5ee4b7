import { parseConfig } from '../../lib/config/config.ts';
import { policyOf } from '../../lib/config/policy-of.ts';

const BASE = {
  agents: { a: { driver: 'command', command: ['true'] } },
  review: { families: 0 },
  gates: { test: 'true' },
};

test.each([
  [{}, false],
  [{ setup: 'make' }, true],
  [{ sandbox: { cache: ['out'] } }, true],
])('with %j, whether the gates run again in a fresh copy is %s', (config, expected) => {
  expect(policyOf(parseConfig(JSON.stringify({ ...BASE, ...config }), 'fleet.yaml')).keepsOutput).toBe(expected);
});

test.each([
  [{}, 16, 4],
  [{ schedule: 'lockstep' }, 4, 4],
  [{ size: 8 }, 8, 8],
])('with the waves %j, a wave takes %d tasks and a review waits for %d', (waves, size, reviewBatch) => {
  const policy = policyOf(parseConfig(JSON.stringify({ ...BASE, waves }), 'fleet.yaml'));
  expect(policy).toMatchObject({ waves: { size }, reviewBatch });
});
