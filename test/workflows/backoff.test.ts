import { Backoff } from '../../workflows/shared/backoff.ts';

const waits = (end, count) => {
  const backoff = new Backoff('coder', 1000);
  return Array.from({ length: count }, () => backoff.after(end).ms);
};

test('an outage is waited out for days, ever more slowly', () => {
  const outage = waits({ kind: 'fault', reason: 'overloaded', outage: true }, 500);
  expect([outage[0], outage[1], outage.at(-1)]).toEqual([1000, 2000, 600_000]);
});

test('P9: a program that keeps crashing, which may cost money each time, is given up', () => {
  expect(() => waits({ kind: 'fault', reason: 'it crashed' }, 10)).toThrow('10 faults in a row. it crashed');
});
