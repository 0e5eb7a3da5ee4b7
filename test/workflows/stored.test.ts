// What earlier versions stored must open in this one. If a change to a workflow fails here, it would strand open epics:
// put it behind `patched()`. Fixtures are added with record.ts. Those of a released version are never replaced.
import { copyFileSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { builtFile, packageFile } from '../../lib/host/package.ts';
import { useFleet } from '../support/project.ts';

const STORED = packageFile('test/fixtures/stored');
const fleet = useFleet();
Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [] });

describe.each(readdirSync(STORED))('what version %s stored', (version) => {
  test('every history of every workflow type replays', async () => {
    const histories = JSON.parse(gunzipSync(readFileSync(join(STORED, version, 'histories.json.gz'))).toString());
    const results = [];
    const options = { workflowBundle: { codePath: builtFile('workflow-bundle.js') } };
    for await (const result of Worker.runReplayHistories(options, histories)) results.push(result);
    expect(results.filter(({ error }) => error)).toEqual([]);
    expect(results).toHaveLength(histories.length);
    expect(new Set(histories.map(({ type }) => type))).toEqual(
      new Set(['epic', 'attempt', 'review', 'replan', 'node']),
    );
    expect(JSON.stringify(histories)).toContain('"activityType":{"name":"lease"}');
  });

  test('its journal opens whole', async () => {
    const root = join(fleet.folder, version);
    mkdirSync(root);
    copyFileSync(join(STORED, version, 'fleet.sqlite'), join(root, 'fleet.sqlite'));
    const { epics, nodes } = JSON.parse((await fleet.exec(['status', '--json', '--root', root])).stdout);
    expect(epics).toMatchObject([{ id: 'e1', state: 'merged', tasks: Array(7).fill({ state: 'done' }) }]);
    expect(nodes).toMatchObject(
      ['e1/asks', 'n1-keeper'].map((id) => ({ id, state: 'done', messages: [{ state: 'delivered' }] })),
    );
    expect((await fleet.exec(['events', 'e1', '--root', root])).stdout.match(/ landed as /g)).toHaveLength(7);
  });
});
