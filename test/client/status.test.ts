import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describeStatus } from '../../cli/render/status.ts';
import { readStatus } from '../../lib/client/status/status.ts';
import { newMessage } from '../../lib/domain/messages.ts';
import { newTask } from '../../lib/domain/task/task.ts';
import { Journal } from '../../lib/journal/journal.ts';
import { Root } from '../../lib/root/root.ts';

const PERMISSION = { paths: ['vault/a'], reason: 'It changes the vault.' };
const TASKS = [
  { id: 'feature', state: 'in_progress' },
  { id: 'landed', state: 'done', parent: 'feature' },
  { id: 'asking', state: 'in_progress', parent: 'feature', needs: ['landed'], permission: PERMISSION },
  { id: 'flagged', state: 'done', flags: [{ kind: 'ci', task: 'flagged', paths: ['ci.yml'] }] },
  { id: 'dropped', state: 'dropped', flags: [] },
  { id: 'left', state: 'ready' },
];

const root = new Root(mkdtempSync(join(tmpdir(), 'fleet-status-')));
afterAll(() => rmSync(root.path, { recursive: true }));
const settings = await root.blobs.put(JSON.stringify({ checkout: '/no/such/repository' }));

const journal = Journal.open(':memory:');
for (const [id, state] of Object.entries({ quiet: 'cancelled', told: 'cancelled', open: 'paused', busy: 'running' })) {
  const epic = { id, instanceId: id, state, reason: '', startedAt: '', base: { ref: 'HEAD' }, busy: id === 'busy' };
  journal.put(id, { kind: 'epic', id, data: { ...epic, policy: {}, spend: {}, votes: [], settings } });
  for (const task of TASKS) journal.put(id, { kind: 'task', id: task.id, data: newTask({ needs: [], ...task }) });
}
journal.put('told', { kind: 'message', id: 'm', data: newMessage('m', 'told/left', 'Hello.', 'person', 0) });

const read = (brief) => readStatus(root, journal, undefined, { brief });
const loadedIn = ({ epics }) => Object.fromEntries(epics.map(({ id, tasks }) => [id, tasks.map((task) => task.id)]));
const ALL = TASKS.map(({ id }) => id);

test('a brief status loads only the tasks that it may show, and reads as the whole one does', async () => {
  const [brief, whole] = [await read(true), await read(false)];
  expect(loadedIn(brief)).toEqual({
    quiet: [],
    told: ['asking', 'flagged', 'left'],
    open: ['asking', 'flagged'],
    busy: ALL,
  });
  const shown = describeStatus(brief, 'overview');
  expect(shown).toBe(describeStatus(whole, 'overview'));
  expect(shown).toMatch(
    /open is paused \(2\/4 done\)[^]*asking needs permission[^]*ci\.yml[^]*quiet +cancelled +2\/4 done[^]*told\/left/,
  );
});

test('a status for boards has every task of an open epic', async () => {
  expect(loadedIn(await read('closed'))).toMatchObject({ quiet: [], open: ALL });
});
