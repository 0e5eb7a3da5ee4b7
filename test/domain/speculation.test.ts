import * as speculation from '../../lib/domain/epic/speculation.ts';
import { initialState } from '../../lib/domain/epic/state.ts';
import * as transitions from '../../lib/domain/epic/transitions.ts';
import { TaskGraph } from '../../lib/domain/task/task-graph.ts';

const policy = { repairs: 2, waves: { schedule: 'rolling', size: 8, concurrency: 8 } };
const after = (...steps) =>
  steps.reduce(
    (state, [name, ...args]) => ({ ...state, ...transitions[name](state, ...args) }),
    initialState({ base: { commit: 'base' }, policy }, 'now'),
  );
const change = (task) => ({ task, revision: { commit: task }, author: {} });
const landing = (task, onto) => ({ task, original: task, onto, commit: `${task}'` });
const LANDINGS = [landing('a', 'base'), landing('b', "a'"), landing('c', "b'")];
const STACKED = [...[...'abc'].map((task) => ['changeQueued', change(task)]), ['landingsExpected', LANDINGS]];

test.each([
  ['nothing has happened', [], 'abc'],
  ['the first has landed', [['headAdopted', { commit: "a'" }]], 'bc'],
  ['the second has left the queue', [['changeDequeued', 'b']], 'a'],
  ['the head is elsewhere', [['headAdopted', { commit: 'other' }]], ''],
])('what is still expected to land when %s', (_, steps, tasks) => {
  expect(speculation.expectedLandings(after(...STACKED, ...steps)).map(({ task }) => task)).toEqual([...tasks]);
});

test.each([
  ['it needs nothing', {}, ''],
  ['it needs a task', { needs: ['a'] }, 'a'],
  ['it needs a feature', { needs: ['feature'] }, 'ab'],
  ['its scope overlaps', { scope: ['lib/c.js'] }, 'abc'],
])('what a task starts on when %s', (_, own, under) => {
  const task = (id, more) => ({ id, needs: [], scope: [], state: 'in_progress', ...more });
  const others = [task('a'), task('feature'), task('b', { parent: 'feature' }), task('c', { scope: ['lib/**'] })];
  const graph = new TaskGraph([...others, task('next', own)]);
  expect(speculation.landingsUnder(graph, graph.get('next'), LANDINGS).map(({ task }) => task)).toEqual([...under]);
});

test('a change is stacked only above all that it was built on, and not at all once one of those is turned away', () => {
  const built = [...STACKED, ['baseChosen', 'd', ['a', 'b']]];
  const maySit = (beneath, ...steps) => speculation.maySitOn(after(...built, ...steps), change('d'), beneath);
  expect([maySit(['a', 'b']), maySit(['a']), maySit(['b'], ['changeLanded', 'a'])]).toEqual([true, false, true]);
  expect(maySit(['a', 'b'], ['changeDequeued', 'b'], ['changeLanded', 'a'], ['changeLanded', 'b'])).toBe(false);
});

test('waves shrink and nothing starts early after many culprits, and both recover as changes land', () => {
  const limits = (...steps) => {
    const state = after(['suiteTimed', 60_000], ...steps);
    return [speculation.waveSize(state), speculation.pipelineDepth(state), speculation.mayStartEarly(state)];
  };
  const red = Array(4).fill(['culpritFound']);
  expect(limits()).toEqual([8, 8, true]);
  expect(limits(...red)).toEqual([2, 2, false]);
  expect(limits(...red, ...Array(10).fill(['changeLanded', 'a']))).toEqual([8, 8, true]);
});

test('a busy machine runs no more suites ahead than it has cores', () => {
  expect(speculation.gateLimit(after(['suiteTimed', 60_000, 2]))).toBe(2);
});
