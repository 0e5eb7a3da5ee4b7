import fc from 'fast-check';
import { applyPatch, copyJson, diff } from '../../lib/domain/state/json-patch.ts';

// Few keys and values, so that one state often resembles the one before.
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(0, 1, 'a', null, true, undefined),
    fc.array(tie('value'), { maxLength: 4 }),
    fc.dictionary(fc.constantFrom('a', 'b', 'length', '0'), tie('value')),
  ),
}));

test('the patches of any series of states, sent as JSON, give each state', () => {
  fc.assert(
    fc.property(fc.array(fc.record({ value })), (states) => {
      const copy = {};
      for (const state of states) {
        applyPatch(copy, copyJson(diff(copy, state)));
        expect(copy).toEqual(copyJson(state));
        expect(diff(copy, state)).toEqual([]);
      }
    }),
    { numRuns: 1000 },
  );
});

test('a patch is as large as the change, also when a queue moves on', () => {
  const queue = (from) => Array.from({ length: 500 }, (_, index) => ({ id: from + index }));
  expect(diff({ queue: queue(0), other: queue(0) }, { queue: queue(1), other: queue(0) })).toEqual([
    { op: 'cut', path: ['queue'], start: 0, count: 1 },
    { op: 'set', path: ['queue', 499], value: { id: 500 } },
  ]);
});
