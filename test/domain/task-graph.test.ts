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
