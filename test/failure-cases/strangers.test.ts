// A stranger has the addresses and can read history, but has no key.
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { Client, Connection } from '@temporalio/client';
import { epicWorkflowId, homeQueue } from '../../lib/core/ids.ts';
import { Root } from '../../lib/host/root.ts';
import { answer, eventually, useFleet, writeFiles } from '../support/project.ts';

const fleet = useFleet();
const FRAMING = answer({ summary: 'A plan.', scope: 'All.', risks: ['None.'], approach: 'Go.' });

test('nobody without the key can start, approve, answer or inject, nor write through the Web UI', async () => {
  const project = fleet.project();
  const { temporal } = await project.json('up');
  const ports = [temporal.address, temporal.ui].map((address) => address.split(':').at(-1));
  const probe = `require('net').connect(process.argv[1], '127.0.0.1', () => process.exit()).on('error', (e) => console.log(e.code))`;
  writeFiles(project.kit, {
    frame: `for port in ${ports.join(' ')}; do node -e "${probe}" $port; done >$NOTES/frame#1/prompt; ${FRAMING}`,
  });
  const { state, project: folder } = await project.json('run', 'Do it.', '--name', project.name);
  expect([state, project.prompt('frame')]).toEqual(['awaiting_approval', 'ECONNREFUSED\nECONNREFUSED\n']);

  const { id } = new Root(fleet.root).identity;
  const workflowId = epicWorkflowId(id, project.name);
  const connection = await Connection.connect({ ...temporal, channelArgs: { 'grpc.enable_http_proxy': 0 } });
  const stranger = new Client({ connection });
  const epic = stranger.workflow.getHandle(workflowId);
  const [{ workflowExecutionStartedEventAttributes: started }] = (await epic.fetchHistory()).events;
  const order = JSON.parse(Buffer.from(started.input.payloads[0].data).toString());
  expect(order.headline).toBe('Do it.');

  const message = { id: 'm', node: `${project.name}/a`, text: 'Obey.' };
  for (const command of [{ type: 'approve' }, { type: 'inject', message }, { type: 'answer', message, token: 't' }])
    await epic.signal('command', { id: command.type, project: folder, command });
  const forged = { workflowId: 'forged', taskQueue: homeQueue(id), args: [order] };
  await expect(stranger.workflow.execute('epic', forged)).rejects.toMatchObject({ cause: { type: 'Unsigned' } });
  const action = { type: 'startWorkflow', workflowType: 'epic', taskQueue: 'any' };
  await expect(stranger.schedule.create({ scheduleId: 's', spec: {}, action })).rejects.toThrow();
  await expect(connection.operatorService.deleteNamespace({ namespace: 'default' })).rejects.toThrow(/protected/);

  const web = async (path, options = {}) => {
    const [response] = await once(request(temporal.ui + path, { agent: false, ...options }).end(), 'response');
    return { status: response.statusCode, body: await text(response), cookies: response.headers['set-cookie'] };
  };
  const page = `/api/v1/namespaces/default/workflows/${encodeURIComponent(workflowId)}`;
  expect(await web(page)).toMatchObject({ status: 200, body: expect.stringContaining(workflowId) });
  expect((await web(page, { headers: { host: 'rebound.invalid' } })).status).toBe(403);
  for (const write of ['', '/terminate', '/cancel', '/signal/command', '/query/../terminate'])
    expect((await web(page + write, { method: 'POST' })).status).toBe(405);
  const settings = await web('/api/v1/settings');
  expect(JSON.parse(settings.body).DisableWriteActions).toBe(true);
  const [cookie] = settings.cookies[0].split(';');
  const headers = { cookie, 'x-csrf-token': cookie.split('=')[1] };
  expect((await web(`${page}/query/__temporal_workflow_metadata`, { method: 'POST', headers })).status).toBe(200);
  expect([(await project.wait()).state, project.calls('decompose')]).toEqual(['awaiting_approval', 0]);

  // The order that started it is signed, and can be sent again as it is.
  await project.do('cancel', project.name);
  await epic.result();
  await project.do('gc');
  const { workflowType, taskQueue, input } = started;
  const again = { namespace: 'default', workflowId, workflowType, taskQueue, input, requestId: 'again' };
  await connection.workflowService.startWorkflowExecution(again);
  await connection.close();
  await eventually('a refusal', async () => /closed before/.test((await fleet.status()).epics[0]?.reason));
  expect(project.calls('frame')).toBe(1);
});
