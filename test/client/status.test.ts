import { describeStatus } from '../../cli/render/status.ts';
import { readStatus } from '../../lib/client/status/status.ts';
import { newMessage } from '../../lib/domain/messages.ts';
import { newTask } from '../../lib/domain/task/task.ts';
import { Journal } from '../../lib/journal/journal.ts';
import { Root } from '../../lib/root/root.ts';

const TASKS = [
  { id: 'feature', state: 'done' },
  { id: 'landed', state: 'done', parent: 'feature' },
  { id: 'dropped', state: 'dropped' },
  { id: 'left', state: 'ready' },
];

test('a brief status loads fewer tasks, and reads as the whole one does', async () => {
  const journal = Journal.open(':memory:');
  for (const [id, state] of Object.entries({ quiet: 'cancelled', told: 'cancelled', open: 'paused' })) {
    const epic = { id, instanceId: id, state, reason: '', startedAt: '', base: { ref: 'HEAD' } };
    journal.put(id, { kind: 'epic', id, data: { ...epic, policy: {}, spend: {}, votes: [] } });
    for (const task of TASKS) journal.put(id, { kind: 'task', id: task.id, data: newTask({ needs: [], ...task }) });
  }
  journal.put('told', { kind: 'message', id: 'm', data: newMessage('m', 'told/left', 'Hello.', 'person', 0) });

  const read = (brief) => readStatus(new Root('/no/such/root'), journal, undefined, { brief });
  const [brief, whole] = [await read(true), await read(false)];
  expect([brief, whole].map(({ epics }) => epics.map(({ tasks }) => tasks.length).join())).toEqual(['0,4,4', '4,4,4']);
  expect(describeStatus(brief, 'overview')).toBe(describeStatus(whole, 'overview'));
  expect(describeStatus(brief, 'overview')).toMatch(/quiet +cancelled +1\/2 done[^]*told\/left/);
});
