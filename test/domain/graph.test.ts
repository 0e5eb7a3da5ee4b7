import fc from 'fast-check';
import { graphProblem, type GraphTask } from '../../lib/domain/task/graph-validation.ts';

const task = (id: string, needs = '', parent?: string) => ({ id, needs: [...needs], parent });

test('a diamond, a feature and an unknown need are fine', () => {
  const tasks = [task('a'), task('f', 'a'), task('b', 'a', 'f'), task('c', 'b', 'f'), task('d', 'fbc?')];
  expect(graphProblem(tasks)).toBeUndefined();
});

test.each([
  [[task('a'), task('a')], 'a', 'duplicate task id "a"'],
  [[task('a', '', 'f')], 'a', 'task "a" has an unknown parent, "f"'],
  [[task('a', '', 'a')], 'a', 'task "a" is its own parent'],
  [[task('f'), task('a', '', 'f'), task('b', '', 'a')], 'a', 'too many levels (epic > f > a > b)'],
  [[task('a', 'a')], 'a', 'cycle: a -> a'],
  [[task('x', 'a'), task('a', 'b'), task('b', 'a')], 'a', 'cycle: a -> b -> a'],
  [[task('f'), task('a', 'f', 'f')], 'f', 'cycle: f -> a -> f (f needs its child a)'],
  [[task('f', 'b'), task('a', '', 'f'), task('b', 'a')], 'b', 'cycle: b -> a -> b (a inherits the needs of f)'],
])('problem %#', (tasks, id, problem) => {
  expect(graphProblem(tasks)).toEqual({ task: id, problem: expect.stringContaining(problem) });
});

test('a chain of 5,000 is fine, and as a cycle it is told briefly', () => {
  const chain = Array.from({ length: 5000 }, (_, n) => ({ id: `t${n}`, needs: [`t${n + 1}`] }));
  expect(graphProblem(chain)).toBeUndefined();
  expect(graphProblem([...chain, { id: 't5000', needs: ['t0'] }])?.problem).toMatch(
    /^dependency cycle: t0 -> t1 .{0,40} \(4991 more\) .{0,40} t5000 -> t0$/,
  );
});

function canFinish(tasks: GraphTask[]) {
  const done = new Set<string>();
  const waits = ({ id, needs, parent }: GraphTask) => [
    ...needs,
    ...tasks.flatMap((other) => [
      ...(other.id === parent ? other.needs : []),
      ...(other.parent === id ? other.id : ''),
    ]),
  ];
  for (const each of tasks.flatMap(() => tasks)) if (waits(each).every((id) => done.has(id))) done.add(each.id);
  return done.size === tasks.length;
}

test('there is a cycle exactly when the tasks cannot all finish', () => {
  const ids = [...'fgabcd'];
  const needs = fc.oneof(fc.constant([]), fc.subarray(ids, { maxLength: 2 }));
  const graphs = fc.tuple(
    ...ids.map((id, n) =>
      fc.record({ id: fc.constant(id), needs, parent: fc.constantFrom(undefined, ...(n < 2 ? '' : 'fg')) }),
    ),
  );
  fc.assert(
    fc.property(graphs, (tasks) => (graphProblem(tasks) === undefined) === canFinish(tasks)),
    { seed: 1, numRuns: 1000 },
  );
});
