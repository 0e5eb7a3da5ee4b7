/** These start a supervisor, an agent program or a container, or wait for a deadline. */
const SLOW = [
  'e2e/',
  'drill/',
  'agents/(acp/(any-program|presets)|pi/|logins|orphans|programs|steering|program/(instructions|model-failure|tool-guard))',
  'forges/',
  'gates/services',
  'sandbox/(container|isolation|namespaces|network/gateway)',
  'system/run',
  'workers/workflow-thread',
  'workflows/simulation',
  'workspace/setup',
].join('|');

const LEFT_OUT = { quick: [`<rootDir>/test/(${SLOW})`], slow: [`<rootDir>/test/(?!${SLOW})`], all: [] };

export default {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  testPathIgnorePatterns: LEFT_OUT[process.env.FLEET_TESTS ?? 'all'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
  // Its proxies on Node's own globals pile up in a worker, until a later file overflows the stack.
  testEnvironmentOptions: { globalsCleanup: 'off' },
  testTimeout: 180_000,
  maxWorkers: 2,
};
