import { initialState, isSignoffConcluded, objectionsOf } from '../../lib/domain/epic/state.ts';
import * as transitions from '../../lib/domain/epic/transitions.ts';

const START = { id: 'e', settings: 'first', base: { commit: 'base' }, policy: { reviewers: ['r'] } };
const RED = { gate: 'test', reason: 'It is red.' };

/** The state after some transitions, each a name with its arguments. One that changes its input throws. */
function after(...steps) {
  const freeze = (value) => (Object(value) === value && Object.values(Object.freeze(value)).forEach(freeze), value);
  return steps.reduce(
    (state, [name, ...args]) => freeze({ ...state, ...transitions[name](state, ...args) }),
    freeze(initialState(START, 'now')),
  );
}

test('a goal reaches planning only through an approved framing, and a rejection is kept for the next', () => {
  const rejection = { framing: { summary: 'Loud.' }, note: 'Quieter.' };
  const steps = [['baseAccepted'], ['framed', rejection.framing, []], ['framingRejected', rejection]];
  expect(after(...steps)).toMatchObject({ phase: 'framing', framing: undefined, rejected: [rejection] });
  expect(after(...steps, ['framed', {}, []], ['framingApproved']).phase).toBe('planning');
});

test("Fleet's first pause outranks any later one, and the first ending stands", () => {
  const pauses = ['person', 'fleet', 'fleet', 'person'].map((by, reason) => ['paused', { by, reason }]);
  expect(after(...pauses).pause).toEqual({ by: 'fleet', reason: 1 });
  expect(after(['ended', { state: 'merged' }], ['ended', { state: 'cancelled' }]).ending.state).toBe('merged');
});

test('what passed under other settings counts for nothing', () => {
  const passed = ['gatesPassed', 'tree', ['test'], 'first'];
  expect(after(passed, ['gatesPassed', 'tree', ['lint'], 'first']).green).toEqual([
    { tree: 'tree', gates: ['test', 'lint'] },
  ]);
  const reloaded = after(passed, ['signoffStarted'], ['resumed', { settings: 'second' }], passed, ['voted', {}]);
  expect(reloaded).toMatchObject({ green: [], signoff: undefined });
});

test('three tasks that fail in one way make the environment suspect, unless one passes between them', () => {
  const failure = (task) => ['taskFailed', task, RED, 'same'];
  expect(after(failure('a'), failure('a'), failure('b')).suspectsEnvironment).toBe(false);
  expect(after(failure('a'), failure('b'), failure('c')).suspectsEnvironment).toBe(true);
  expect(after(failure('a'), failure('b'), ['changeQueued', {}], failure('c')).suspectsEnvironment).toBe(false);
});

test('a resume asks again those who said no, and a new head voids every vote', () => {
  const votes = [true, false].map((approve) => ['voted', { approve }]);
  const concluded = [['signoffStarted'], ...votes, ['signoffConcluded']];
  expect(objectionsOf(after(...concluded))).toHaveLength(1);
  expect(isSignoffConcluded(after(...concluded, ['resumed']))).toBe(false);
  expect(after(...concluded, ['resumed'], ['signoffStarted']).signoff.votes).toEqual([{ approve: true }]);
  expect(after(...concluded, ['published', { to: { commit: 'new' } }], ['signoffStarted']).signoff.votes).toEqual([]);
});

test('a change that leaves the queue also leaves the barrier', () => {
  const [a, b] = [{ task: 'a' }, { task: 'b' }];
  const state = after(['changeQueued', a], ['changeQueued', b], ['barrierTook', [a, b]], ['changeDequeued', 'a']);
  expect([state.queue, state.atBarrier]).toEqual([[b], [b]]);
});
