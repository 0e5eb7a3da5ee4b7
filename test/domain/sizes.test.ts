import { learnTimes, USUAL_TIMES } from '../../lib/domain/task/sizes.ts';
import { TaskGraph } from '../../lib/domain/task/task-graph.ts';

const task = (id, size, needs = []) => ({ id, size, needs, priority: 5, mode: 'auto', state: 'ready' });
const TASKS = [task('a', 'small'), task('b', 'small', ['a']), task('c', 'large'), task('d')];
const order = (times) => [...new TaskGraph(TASKS, undefined, times).claimable()].map(({ id }) => id);
const took = (size, minutes) => Array(20).fill({ size, workMs: minutes * 60_000 });

test('one large task goes before a chain of two small ones', () => {
  expect(order()).toEqual(['c', 'd', 'a']);
});

test('where large tasks have taken little longer than small ones, the chain goes first', () => {
  expect(order(learnTimes([...took('small', 5), ...took('medium', 5.5), ...took('large', 6)]))).toEqual([
    'a',
    'c',
    'd',
  ]);
});

test('a size that was never seen keeps its proportion, and tasks without a size or a time teach nothing', () => {
  expect(learnTimes(took('small', 6)).large).toBe(2 * USUAL_TIMES.large);
  expect(learnTimes([{ workMs: 1 }, { size: 'small' }])).toEqual(USUAL_TIMES);
});
