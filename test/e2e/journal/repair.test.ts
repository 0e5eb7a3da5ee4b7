import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openDatabase } from '../../../lib/journal/database.ts';
import { reaches, spawn, statusOf } from '../nodes/nodes.ts';
import { eventually, useFleet } from '../../support/project.ts';

const fleet = useFleet();
const file = join(fleet.root, 'fleet.sqlite');

// The short history limit spreads the epic and the node over several runs, all of which a rebuild has to read.
const project = fleet.project({
  tasks: [
    { id: 'a', does: 'await go; touch a' },
    { id: 'b', needs: ['a'] },
  ],
  scripts: { turn: ':' },
  config: { limits: { history_events: 50 } },
});
let node: string;
beforeAll(async () => {
  node = await spawn(project, '-', '--cap', '2');
  await project.do('inject', node, 'Hello.');
  await project.do('ask', node, 'Ever?');
  await reaches(fleet, node, 'idle', 1);
  await project.start();
  await project.called('a');
});

async function record() {
  const { epics, nodes, asks } = await statusOf(fleet);
  const events = (await project.events()).filter(({ type }) => type !== 'store_deferred');
  return { epics, nodes, asks, events };
}

test('under a held write lock work goes on, and the delay is shown and then recorded', async () => {
  const db = openDatabase(file, { timeout: 5000 });
  db.exec('BEGIN IMMEDIATE');
  project.signal('go');
  await eventually('both tasks to land', () => project.landed().length === 2);
  const { since } = await eventually('the delay to show', async () => (await fleet.status()).deferred);
  expect((await project.epic()).task.a.state).toBe('in_progress');
  db.close();

  await eventually('the journal to catch up', async () => (await project.epic()).state === 'awaiting_merge');
  // It is recorded with the first batch that gets through, which may be the node's.
  const ofNode = (await project.do('events', node, '--json')).split('\n').map((line) => JSON.parse(line));
  const delays = [...(await project.events()), ...ofNode].filter(({ type }) => type === 'store_deferred');
  expect(delays).toMatchObject([{ since }]);
  expect(await project.events('task_landed')).toMatchObject([{ task: 'a' }, { task: 'b' }]);
  expect(existsSync(join(fleet.root, 'store-deferred.json'))).toBe(false);
});

test('a lost journal is rebuilt, and the supervisor keeps its flags', async () => {
  project.signal('go');
  await project.wait();
  const before = await record();
  rmSync(file);
  expect(await project.refusal('status')).toMatch(/missing[^]*fleet journal rebuild/);
  expect(await project.json('journal', 'rebuild')).toEqual({ epics: 1, nodes: 1, replaced: null });
  expect(await record()).toEqual(before);
  expect((await statusOf(fleet)).supervisors).toMatchObject([{ cap: 2 }]);
});

test('a corrupt journal is rebuilt, with the letters in its outbox', async () => {
  const before = await record();
  await project.do('down');
  await project.do('inject', node, 'From the outbox.');
  const db = openDatabase(file, { timeout: 5000 });
  const size = db.pragma('page_size', { simple: true }) as number;
  const page = db.prepare("SELECT rootpage FROM sqlite_schema WHERE name = 'records'").pluck().get() as number;
  db.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  db.close();
  const bytes = readFileSync(file);
  writeFileSync(file, '');
  expect(await project.refusal('status')).toMatch(/missing[^]*fleet journal rebuild/);
  writeFileSync(file, 'This is no database. '.repeat(500));
  expect(await project.refusal('status')).toMatch(/damaged[^]*fleet journal rebuild/);
  writeFileSync(file, bytes.fill(0xff, (page - 1) * size, page * size));
  expect(await project.refusal('status')).toMatch(/damaged[^]*fleet journal rebuild/);

  expect(await project.json('journal', 'rebuild')).toMatchObject({ replaced: `${file}.replaced` });
  expect((await statusOf(fleet)).supervisors).toEqual([]);
  await project.do('up');
  const { messages } = await reaches(fleet, node, 'idle', 2);
  expect(messages[1]).toMatchObject({ text: 'From the outbox.', state: 'delivered', tier: 'C' });
  expect(await record()).toEqual({ ...before, nodes: expect.anything() });
  await project.do('merge', project.name);
  expect(project.files('main')).toEqual(expect.arrayContaining(['a', 'b.txt']));
});
