import fc from 'fast-check';
import { dryRun } from '../../lib/client/dry-run.ts';
import { graphProblem } from '../../lib/domain/task/graph-validation.ts';
import { draw } from '../../lib/domain/task/scheduling.ts';
import { TaskGraph } from '../../lib/domain/task/task-graph.ts';
import { newTask } from '../../lib/domain/task/task.ts';

const settings = { config: { waves: { schedule: 'rolling', concurrency: 3 } } };
const planned = (fields, n) => ({
  id: `t${n}`,
  mode: 'auto',
  state: 'ready',
  priority: 5,
  needs: [],
  scope: [],
  ...fields,
});
const wavesOf = (tasks) => dryRun({ tasks, settings }).waves;

test("a dry run shows the waves that the scheduler's own claim gate and draw would give", () => {
  const task = fc.record({
    mode: fc.constantFrom('auto', 'auto', 'auto+', 'manual'),
    state: fc.constantFrom('ready', 'ready', 'ready', 'done'),
    priority: fc.nat(2),
    needs: fc.uniqueArray(
      fc.nat(11).map((n) => `t${n}`),
      { maxLength: 2 },
    ),
    scope: fc.subarray(['a/**', 'a/b', 'c']),
    parent: fc.constantFrom(undefined, undefined, 't0'),
  });
  fc.assert(
    fc.property(fc.array(task, { minLength: 1, maxLength: 12, size: 'max' }), (drafts) => {
      const tasks = drafts.map((draft, n) =>
        planned(
          { ...draft, parent: n ? draft.parent : undefined, needs: draft.needs.filter((id) => id.slice(1) < n) },
          n,
        ),
      );
      fc.pre(!graphProblem(tasks));
      const graph = new TaskGraph(tasks.map((each) => newTask(each)));
      const expected = [];
      for (let wave; (wave = draw(graph.claimable(), 3, [])).length > 0; expected.push(wave.map(({ id }) => id)))
        for (const each of wave) graph.update(each, { state: 'done' });
      expect(wavesOf(tasks)).toEqual(expected);
    }),
  );
});

// Work is counted, not timed: how often the dry run looks into a task's needs or scope.
test.each([
  ['a chain', (n, watched) => ({ needs: watched(n ? [`t${n - 1}`] : []) })],
  ['one shared scope', (_, watched) => ({ scope: watched(['src/**']) })],
  ['different scopes that overlap', (n, watched) => ({ scope: watched(['src/**', `docs/${n}.md`]) })],
])('the work of a dry run does not grow with the square of %s', (_, fieldsOf) => {
  let reads = 0;
  const watched = (list) => new Proxy(list, { get: (target, key) => (key === 'length' && reads++, target[key]) });
  const tasks = Array.from({ length: 5000 }, (_, n) => planned(fieldsOf(n, watched), n));
  expect(wavesOf(tasks)).toHaveLength(5000);
  expect(reads).toBeLessThan(5000 ** 2 / 10);
});
