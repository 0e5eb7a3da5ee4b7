import fc from 'fast-check';
import { epicNameFor, isEpicName } from '../../lib/config/names.ts';

test.each(['e', '007', 'Retry_v1.2-b', 'x'.repeat(64)])('%s is a name', (name) => expect(isEpicName(name)).toBe(true));

test.each(['', '-x', '.x', 'a b', 'a/b', 'a..b', 'a.', 'a.lock', 'a@{1}', 'é', 'a\n', 'x'.repeat(65)])(
  '%j is no name',
  (name) => expect(isEpicName(name)).toBe(false),
);

test.each([
  ['Retry the failed uploads.', 'retry-failed-uploads'],
  ["Fix the café's $(menu)", 'fix-cafes-menu'],
  ['Replace every hand-written migration script with generated ones', 'replace-every-hand-written'],
])('%s is named %s', (goal, name) => expect(epicNameFor(goal)).toBe(name));

test('goals without Latin letters get names of their own', () => {
  expect(epicNameFor('重试上传')).not.toBe(epicNameFor('删除缓存'));
});

test('every goal gets a valid name', () => {
  const goals = fc.oneof(fc.string({ size: 'medium' }), fc.string({ unit: 'binary' }));
  fc.assert(
    fc.property(goals, (goal) => isEpicName(epicNameFor(goal))),
    { seed: 1, numRuns: 500 },
  );
});
