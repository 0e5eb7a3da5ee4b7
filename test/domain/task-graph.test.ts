import { TaskGraph } from '../../lib/domain/task/task-graph.ts';

const task = (id, needs = '', more = {}) => ({ id, needs: [...needs], state: 'ready', ...more });
const feature = (sibling) => [
  task('f'),
  task('a', '', { parent: 'f' }),
  task('b', '', { parent: 'f', ...sibling }),
  task('c', 'f'),
];

test.each([
  ['a chain', [task('a'), task('b', 'a'), task('c', 'b'), task('d')], 'abc'],
  ['a landed task', [task('a'), task('b', 'a', { state: 'done' }), task('c', 'b')], 'a'],
  ['a feature that needs it', [task('a'), task('f', 'a'), task('b', '', { parent: 'f' }), task('c', 'f')], 'abc'],
  ['a feature that keeps a task', feature({}), 'a'],
  ['a feature that loses its last task', feature({ state: 'dropped' }), 'ac'],
  ['a feature that loses its tasks in turn', feature({ needs: ['a'] }), 'abc'],
])('what is blocked by dropping a task, with %s', (_, tasks, blocked) => {
  const graph = new TaskGraph(tasks);
  expect(graph.withBlocked([graph.get('a')]).map(({ id }) => id)).toEqual([...blocked]);
});

test.each([
  ['one whose chain is as long as the work for each slot', 2, {}, 'a'],
  ['none, if no chain is', 1, {}, ''],
  ['one with a higher priority', 1, { priority: 1 }, 'd'],
  ['one with the mode auto+', 1, { mode: 'auto+' }, 'd'],
  ['done and manual tasks are no work for a slot', 3, { mode: 'manual' }, 'abc'],
])('which tasks are urgent: %s', (_, slots, more, urgent) => {
  const tasks = [task('a'), task('b', 'a'), task('c'), task('d', '', more), task('e', '', { state: 'done' })];
  const graph = new TaskGraph(tasks.map((each) => ({ mode: 'auto', priority: 5, ...each })));
  const ready = graph.tasks.filter((each) => graph.isClaimable({ ...each, needs: [] }));
  expect(ready.filter(graph.urgentAmong(slots)).map(({ id }) => id)).toEqual([...urgent]);
});
