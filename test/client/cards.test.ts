import { cardsOf } from '../../lib/client/status/cards.ts';
import { newTask } from '../../lib/domain/task/task.ts';
import { read } from '../config/importers/reading.ts';

test('a task that was held at import is shown as held, and one that failed as stuck', () => {
  const { plan } = read({ id: 'held', title: 'A', description: 'Do it', status: 'in_progress' });
  const held = { ...newTask(plan.tasks[0]), blockedBy: [], needsPermission: [] };
  const tasks = [held, { ...held, id: 'failed', attempts: 2, failures: 2 }];
  const journal = { list: (kind) => (kind === 'task' ? tasks : []) };
  expect(cardsOf(journal, { id: 'epic', state: 'waiting_on_human', tasks })).toMatchObject([
    { note: 'is held back', isHeld: true },
    { note: 'is stuck', isHeld: false },
  ]);
});

function cards(tasks, { work = {}, state = 'running', concurrency = 2 } = {}) {
  const plain = { spec: 'x', mode: 'auto', state: 'ready', needs: [], scope: [] };
  const all = tasks.map((task) => ({ ...newTask(plain), parent: null, blockedBy: [], needsPermission: [], ...task }));
  const journal = {
    list: (kind) => (kind === 'task' ? all : []),
    find: () => ({ policy: { waves: { concurrency } } }),
  };
  const runs = Object.entries(work).map(([id, outcome]) => [id, { outcome, step: 'edit', repairs: [] }]);
  const shown = cardsOf(journal, { id: 'epic', state, tasks: all }, { work: new Map(runs), isSupervised: true });
  return Object.fromEntries(shown.map((card) => [card.id, card]));
}

test.each([
  ['The provider of pi is unavailable', 'waits out an outage'],
  ['pi had a temporary error', 'waits to try again'],
  [
    'pi has reached its usage limit, until 2030-01-01T00:00:00.000Z',
    'hit a usage limit, until 2030-01-01T00:00:00.000Z',
  ],
  ['It waits for a runner with a free slot. To add one: fleet worker', 'waits for a runner with a free slot'],
])('a task whose attempt says "%s" waits, and has no clock', (reason, note) => {
  const { a } = cards([{ id: 'a', state: 'in_progress', reason }], { work: { a: 'running' } });
  expect(a).toMatchObject({ lane: 'waiting', note, work: undefined });
});

test('a change at the barrier holds its scope but no slot, and a task may run on top of it', () => {
  const tasks = [
    { id: 'queued', state: 'in_progress', scope: ['src/**'] },
    { id: 'onTop', state: 'in_progress', blockedBy: ['queued'] },
    { id: 'overlaps', scope: ['src/a.ts'] },
    { id: 'free' },
  ];
  expect(cards(tasks, { work: { queued: 'passed', onTop: 'running' } })).toMatchObject({
    onTop: { lane: 'running' },
    overlaps: { note: 'waits for the scope of queued' },
    free: { note: 'waits for its turn' },
  });
});

test('the root cause is the one that needs a person, also through a feature and at the end of a very long chain', () => {
  const chain = Array.from({ length: 20_000 }, (_, n) => ({ id: `t${n}`, blockedBy: [n ? `t${n - 1}` : 'feature'] }));
  const { last } = cards([
    ...[{ id: 'near' }, { id: 'feature', feature: true }, { id: 'mine', mode: 'manual', parent: 'feature' }],
    ...[...chain, { id: 'last', blockedBy: ['near', 't19999'] }],
  ]);
  expect(last.note).toBe('held up by mine, which is manual (20002 steps up)');
});
