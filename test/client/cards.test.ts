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
