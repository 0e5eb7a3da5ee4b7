import { Journal } from '../../lib/journal/journal.ts';

function journalWith(rows, events = []) {
  const journal = Journal.open(':memory:');
  for (const [instanceId, kind, data] of rows) journal.put(instanceId, { kind, id: data.id, data });
  const numbered = events.map((event, seq) => ({ seq, at: '', ...event }));
  journal.apply({ instanceId: 'e', number: 1, rows: [], events: numbered });
  return journal;
}

test('records keep the order in which they first appeared, whatever their ids and later changes', () => {
  const ids = ['m', 'z', 'a', 'm', 'é"],'];
  const journal = journalWith(ids.map((id, turn) => ['e', 'task', { id, turn }]));
  expect(journal.list('task', 'e').map(({ id }) => id)).toEqual(['m', 'z', 'a', 'é"],']);
  expect(journal.list('task')).toEqual(journal.list('task', 'e'));
  expect(journal.list('task', 'other')).toEqual([]);
});

test('a name stands for the epic that was started last, also where a rebuild wrote that first', () => {
  const epic = (instanceId, id, day) => [instanceId, 'epic', { id, instanceId, startedAt: `2026-01-0${day}` }];
  const journal = journalWith([epic('second', 'a', 2), epic('first', 'a', 1), epic('other', 'b', 3)]);
  expect(['a', 'b', 'c'].map((id) => journal.epic(id)?.instanceId)).toEqual(['second', 'other', undefined]);
});

test("the count of tasks leaves out features, dropped tasks and other epics'", () => {
  const journal = journalWith([
    ['e', 'task', { id: 'feature', state: 'done' }],
    ['e', 'task', { id: 'child', state: 'done', parent: 'feature' }],
    ['e', 'task', { id: 'parent', state: 'ready' }],
    ['e', 'task', { id: 'gone', state: 'dropped' }],
    ['other', 'task', { id: 'x', state: 'done', parent: 'child' }],
  ]);
  expect(journal.countTasks('e')).toEqual({ done: 1, total: 2 });
  expect(journal.countTasks('none')).toEqual({ done: 0, total: 0 });
});

test("the stored text has an epic's records and events, and no other's", () => {
  const journal = journalWith(
    [
      ['e', 'task', { id: 'mine' }],
      ['e', 'ask', { id: 'asked' }],
      ['other', 'task', { id: 'theirs' }],
    ],
    [{ type: 'task_landed', task: 'landed' }],
  );
  expect(
    journal
      .storedText('e')
      .match(/mine|asked|landed"}|theirs/g)
      .sort(),
  ).toEqual(['asked', 'landed"}', 'mine']);
});

test('events are picked by their type or their task, and not by what they mention', () => {
  const journal = journalWith(
    [],
    [
      { type: 'task_escalated', task: 'a', reason: 'b' },
      { type: 'wave_started', tasks: ['a', 'b'] },
      { type: 'task_escalated', task: 'b', reason: 'a' },
      { type: 'task_landed', task: 'a' },
    ],
  );
  const numbers = (events) => events.map(({ seq }) => seq);
  expect(numbers(journal.eventsAbout('e', 'a'))).toEqual([0, 3]);
  expect(numbers(journal.eventsOfType('e', 'task_escalated'))).toEqual([0, 2]);
  expect(numbers(journal.eventsExcept('e', ['wave_started', 'task_landed']))).toEqual([0, 2]);
  expect(numbers(journal.events('e', 2))).toEqual([2, 3]);
  expect([journal.countEvents('e'), journal.countEvents('none')]).toEqual([4, 0]);
});
