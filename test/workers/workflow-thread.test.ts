import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { homeQueue } from '../../lib/domain/ids.ts';
import { builtFile, packageFile } from '../../lib/system/package.ts';
import { Root } from '../../lib/root/root.ts';
import { whyStuck } from '../../workers/supervisor/stuck.ts';
import { clientFor } from '../../workers/temporal/connection.ts';
import { eventually, useFleet } from '../support/project.ts';

const file = (name) => packageFile(`test/workers/looping-workflows/${name}`);
const fleet = useFleet({ NODE_OPTIONS: `--import=${pathToFileURL(file('preload.js'))}` });
const root = new Root(fleet.root);
const project = fleet.project({ tasks: [{ id: 'slow', does: 'await go; touch slow' }] });
let client, supervisor;

beforeAll(async () => {
  const { code } = await bundleWorkflowCode({
    workflowsPath: file('index.js'),
    workflowInterceptorModules: [builtFile('workflows/shared/checkpoint.js')],
    logger: new DefaultLogger('WARN'),
  });
  writeFileSync((fleet.env.TEST_BUNDLE = join(fleet.folder, 'bundle.js')), code);
  const { pid, temporal } = await project.json('up');
  [client, supervisor] = [clientFor(root, temporal), pid];
  await project.start();
  await project.called('slow');
});
afterAll(() => client.connection.close());

const start = (type, ...args) =>
  client.workflow.start(type, { workflowId: type, taskQueue: homeQueue(root.identity.id), args });
const supervisors = async () => (await fleet.status()).supervisors.map(({ pid }) => pid);

test('a supervisor that is suspended inside workflow code goes on when it wakes', async () => {
  const busy = await start('busyUntil', Date.now() + 9000);
  const log = () => readFileSync(root.file('supervisor.log'), 'utf8');
  await eventually('workflow code to run', () => log().includes('inside workflow code'));
  process.kill(supervisor, 'SIGSTOP');
  // Longer than the SDK lets workflow code run.
  await sleep(6000);
  process.kill(supervisor, 'SIGCONT');

  expect(await busy.result()).toBe('done');
  expect(await supervisors()).toEqual([supervisor]);
});

test('a loop in workflow code fails its own workflow task, and interrupts no other epic', async () => {
  const loop = await start('loop');
  const failure = await eventually('the loop to be stopped', async () =>
    (await loop.fetchHistory()).events.map((event) => event.workflowTaskFailedEventAttributes?.failure).find(Boolean),
  );
  expect(failure.message).toMatch(/didn't yield/);

  project.signal('go');
  expect((await project.wait()).task.slow).toMatchObject({ state: 'done', failures: 0 });
  expect([project.calls('slow'), await supervisors()]).toEqual([1, [supervisor]]);
});

describe('a workflow whose task is tried again and again', () => {
  const retried = (handle) =>
    eventually('a third try', async () => {
      const run = await handle.describe();
      return run.raw.pendingWorkflowTask?.attempt >= 3 && run;
    });

  test('is stuck if its code throws', async () => {
    const broken = await start('broken');
    expect(await whyStuck(client, await retried(broken))).toBe('a bug');
    await broken.terminate();
  });

  test('is not if it only runs out of time a few times', async () => {
    const options = { workflowId: 'slow', taskQueue: homeQueue(root.identity.id), workflowTaskTimeout: '1s' };
    const slow = await client.workflow.start('busyFor', { ...options, args: [1500] });
    expect(await whyStuck(client, await retried(slow))).toBeUndefined();
    await slow.terminate();
  });
});

test('a query whose replay is stopped leaves the supervisor at work', async () => {
  const slow = await start('slowToReplay', Date.now() + 25_000);
  await eventually('its timer', async () => (await slow.fetchHistory()).events.at(-1).timerStartedEventAttributes);
  await project.do('down');
  const { pid } = await project.json('up');

  const ask = () => client.withDeadline(Date.now() + 15_000, () => slow.query('answer')).catch(() => undefined);
  expect(await eventually('an answer', ask)).toBe('whole');
  expect(await (await start('busyFor', 0)).result()).toBe('done');
  expect(await supervisors()).toEqual([pid]);
});
