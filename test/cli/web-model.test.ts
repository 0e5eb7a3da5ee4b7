// What the page computes, without a browser.
import fc from 'fast-check';
import { draw } from '../../cli/web/page/graph/layout.ts';
import { CARD, edgesOf, shapeOf } from '../../cli/web/page/graph/shape.ts';
import { idlePeriodsIn, scaleOf } from '../../cli/web/page/timeline/scale.ts';
import { attemptRunsIn } from '../../lib/client/status/attempts.ts';

test('any graph is drawn with no two cards overlapping, and each edge joins its cards in one direction', () => {
  const pairs = fc.uniqueArray(fc.tuple(fc.nat(11), fc.nat(11)), { selector: String, maxLength: 25 });
  const tasks = Array.from({ length: 12 }, (_, n) => `t${n}`);
  fc.assert(
    fc.property(pairs, (all) => {
      const edges = all.filter(([a, b]) => a < b).map(([a, b]) => ({ from: `t${a}`, to: `t${b}` }));
      const { places, routes, down } = draw({ tasks, edges });
      const overlap = (a, b) => a !== b && Math.abs(a.x - b.x) < CARD.width && Math.abs(a.y - b.y) < CARD.height;
      expect(places.filter((a) => places.some((b) => overlap(a, b)))).toEqual([]);
      expect([places.length, routes.length]).toEqual([12, edges.length]);
      const [axis, length] = down ? ['y', CARD.height] : ['x', CARD.width];
      const start = (id) => places.find((place) => place.id === id)[axis];
      for (const { from, to, points } of routes) {
        expect(points[0][axis]).toBeCloseTo(start(from) + length);
        expect(points.at(-1)[axis]).toBeCloseTo(start(to));
        expect(start(to)).toBeGreaterThan(start(from));
      }
    }),
    { numRuns: 25 },
  );
});

test('a feature is drawn only where it is needed, and its tasks wait for its needs', () => {
  const task = (id, rest) => ({ id, needs: [], parent: null, feature: false, ...rest });
  const tasks = [
    task('a', { needs: ['unknown'] }),
    task('needed', { feature: true, needs: ['a'] }),
    task('b', { parent: 'needed' }),
    task('plain', { feature: true }),
    task('c', { parent: 'plain', needs: ['needed'] }),
  ];
  const shape = shapeOf(tasks, edgesOf(tasks));
  expect(shape.tasks).toEqual(['a', 'needed', 'b', 'c']);
  expect(shape.edges.map(({ from, to }) => `${from}>${to}`)).toEqual(['a>b', 'b>needed', 'needed>c']);
});

test('a night of waiting is folded, but not the work that went on into it', () => {
  const idle = idlePeriodsIn([{ from: 50, to: 100_100 }], [{ from: 0, to: 100 }]);
  const { place, timeAt } = scaleOf({ from: 0, to: 100_200 }, idle);
  expect(idle).toEqual([{ from: 100, to: 100_100 }]);
  expect(place(100_100) - place(100)).toBeLessThan(0.1);
  for (const at of [0, 70, 5000, 100_150, 100_200]) expect(timeAt(place(at))).toBeCloseTo(at);
});

test('attempts take the lowest free slot, and none runs on in a closed epic', () => {
  const start = (task, attempt = 1) => ({ type: 'task_dispatched', task, attempt });
  const end = (type, task) => ({ type, task, attempt: 1, spans: [] });
  const events = [
    ...[start('a'), start('b'), end('attempt_stopped', 'a'), start('c'), start('a')],
    ...[end('attempt_passed', 'b'), { type: 'reconcile_demotion', task: 'b', trigger: 'conflict' }, start('b', 2)],
    ...[end('attempt_passed', 'c'), { type: 'task_landed', task: 'c' }, { type: 'epic_state', state: 'cancelled' }],
  ];
  const runs = attemptRunsIn(events.map((event, n) => ({ ...event, at: new Date(n).toISOString() })));
  expect(
    runs.map(
      ({ task, attempt, part, slot, outcome, to }) => `${task} ${attempt}.${part} in ${slot}, ${outcome} at ${to}`,
    ),
  ).toEqual([
    'a 1.1 in 0, stopped at 2',
    'b 1.1 in 1, conflict at 5',
    'c 1.1 in 0, landed at 8',
    'a 1.2 in 2, stopped at 10',
    'b 2.1 in 1, stopped at 10',
  ]);
});
