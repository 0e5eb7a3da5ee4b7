import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { packageFile } from '../../lib/system/package.ts';
import { listProcesses } from '../../lib/system/process-table.ts';
import { eventually, useFleet } from '../support/project.ts';

const fleet = useFleet({ NODE_OPTIONS: `--import=${pathToFileURL(packageFile('test/workers/failing-sync.js'))}` });
const failing = (fleet.env.TEST_SYNC_FAILS = join(fleet.folder, 'sync-fails'));

test('P7: no gate runs, and the journal shows nothing, before the history behind it is on disk', async () => {
  const project = fleet.project({ tasks: [{ id: 'a', does: 'await go; touch a.txt' }] });
  await project.start();
  await project.called('a');
  await eventually('the dispatch', async () => (await project.events('task_dispatched')).length > 0);
  const before = project.gatesRun().length;

  writeFileSync(failing, '');
  project.signal('go');
  const paused = () => fleet.temporal('workflow', 'list', '--query', "FleetState = 'paused'");
  await eventually('the pause', async () => (await paused()).length > 0);
  expect([project.gatesRun().length, await project.events('attempt_stopped')]).toEqual([before, []]);

  rmSync(failing);
  await eventually('the cause', async () => (await project.exec('status')).all.includes('The disk failed.'));
  expect((await project.exec('status')).all).toContain('fleet down && fleet up');
  await project.do('down');
  await project.wait('paused');
  await project.do('resume', project.name);
  await project.wait();
  expect([project.landed(), project.calls('a')]).toEqual([['a'], 1]);
});

test('after a failed sync, a command is refused with the remedy, which stops the agent', async () => {
  const project = fleet.project({ tasks: [{ id: 'a', does: 'await never' }] });
  await project.start();
  await project.called('a');
  const agentRuns = async () => (await listProcesses()).some(({ command }) => command.includes(project.kit));
  expect(await agentRuns()).toBe(true);

  writeFileSync(failing, '');
  expect(await project.refusal('cancel', project.name)).toMatch(/The disk failed\.[^]*fleet down && fleet up/);
  expect(await project.refusal('inject', `${project.name}/a`, 'Too late.')).toContain('The disk failed.');
  await project.do('down');
  await eventually('the agent to end', async () => !(await agentRuns()));

  rmSync(failing);
  await project.do('cancel', project.name);
  const messages = (await fleet.status()).nodes.flatMap((node) => node.messages);
  expect([(await project.epic()).state, messages]).toEqual(['cancelled', []]);
});
