import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { Blobs, sha256 } from '../../../lib/root/blobs.ts';
import { eventually, useFleet } from '../../support/project.ts';

const fleet = useFleet();
const folder = join(fleet.root, 'blobs');

test('gc frees the old blobs that nothing refers to, and keeps those that only a history does', async () => {
  const closed = fleet.project({ tasks: [{ id: 'a', spec: 'Of a merged epic.' }] });
  const open = fleet.project({ tasks: [{ id: 'a', mode: 'manual', spec: 'Replaced.' }] });
  await Promise.all([closed.run(), open.run()]);
  await closed.do('merge', closed.name);
  // An open workflow keeps its blobs. It closes after the merge has returned, and Temporal's list shows that later still.
  const list = (query) => fleet.temporal('workflow', 'list', '--query', `FleetEpic = '${closed.name}' AND ${query}`);
  await eventually('the epic to close', async () => {
    const isListed = (await list(`WorkflowType = 'epic' AND ExecutionStatus = 'Completed'`)).length > 0;
    return isListed && (await list(`ExecutionStatus = 'Running'`)).length === 0;
  });
  await open.do('task', 'edit', open.name, 'a', '--spec', 'Present.');
  const blobs = new Blobs(folder);
  await Promise.all(['Stray.', 'Stored again.'].map((text) => blobs.put(text)));
  for (const name of readdirSync(folder)) utimesSync(join(folder, name), 0, 0);
  await blobs.put('Stored again.');
  const texts = ['Of a merged epic.', 'Stray.', 'Replaced.', 'Present.', 'Stored again.'];
  const left = () => texts.filter((text) => blobs.ids().includes(sha256(text)));

  const { blobs: announced } = await closed.json('gc', '--dry-run');
  expect(left()).toEqual(texts);
  expect((await closed.json('gc')).blobs).toEqual(announced);
  expect(left()).toEqual(['Replaced.', 'Present.', 'Stored again.']);

  await open.do('journal', 'rebuild');
  await open.do('task', 'ready', open.name, 'a');
  expect((await open.wait()).state).toBe('awaiting_merge');
});
