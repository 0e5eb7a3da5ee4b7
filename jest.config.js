/** These take long, so `npm test` leaves them to `npm run test:long`. CI runs both. */
const LONG = [
  'cli/completions',
  'cli/doctor',
  'cli/init',
  'cluster/external',
  'cluster/runners',
  'drivers/logins',
  'drivers/programs',
  'drivers/steering',
  'drivers/timeout',
  'failure-cases/disk',
  'host/sandbox/container',
  'journal/repair',
].map((name) => `<rootDir>/test/${name}.test.ts`);

const SUITES = { usual: { testPathIgnorePatterns: LONG }, long: { testMatch: LONG }, all: {} };

export default {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  ...SUITES[process.env.FLEET_TESTS ?? 'all'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
  // Its proxies on Node's own globals pile up in a worker, until a later file overflows the stack.
  testEnvironmentOptions: { globalsCleanup: 'off' },
  testTimeout: 180_000,
  maxWorkers: 2,
};
