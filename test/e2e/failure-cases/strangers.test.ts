import { once } from 'node:events';
import { chmodSync, readFileSync, readlinkSync } from 'node:fs';
import { request } from 'node:http';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { Client, Connection } from '@temporalio/client';
import { execa } from 'execa';
import { epicWorkflowId, homeQueue } from '../../../lib/domain/ids.ts';
import { builtFile, packageFile } from '../../../lib/system/package.ts';
import { listTree } from '../../../lib/system/process-table.ts';
import { Root } from '../../../lib/root/root.ts';
import { ensureTool } from '../../../lib/tools/ensure.ts';
import { connectionSettings } from '../../../workers/temporal/connection.ts';
import { ensureCertificate } from '../../../workers/temporal/credentials.ts';
import { freePort } from '../runners/cluster.ts';
import { listenersOf } from '../../support/processes.ts';
import { answer, eventually, useFleet, writeFiles } from '../../support/project.ts';
import { launchChromium } from '../web/browser.ts';

const fleet = useFleet();
const FRAMING = answer({ summary: 'A plan.', scope: 'All.', risks: ['None.'], approach: 'Go.' });

const HISTORY = '/api/v1/namespaces/default/workflows';
const REQUESTS = [
  ...['/', '/metrics', '/debug/pprof/', '/api/overview', HISTORY, `/${'A'.repeat(24)}${HISTORY}`].map(
    (path) => `GET ${path}`,
  ),
  ...['/api/actions', `${HISTORY}/any`].map((path) => `POST ${path}`),
];

/** What another account gets from these. Making one takes root, or sudo without a password. */
async function asStranger(targets) {
  const [program, ...args] = [...(process.getuid() === 0 ? [] : ['sudo', '-n']), process.execPath];
  const { pem } = await ensureCertificate(fleet.folder);
  const input = JSON.stringify({ ...targets, requests: REQUESTS, pem });
  return JSON.parse(
    (await execa(program, [...args, packageFile('test/e2e/failure-cases/stranger.js')], { input })).stdout,
  );
}

beforeAll(async () => {
  // As in a home that others may enter: the root must keep them out by itself.
  chmodSync(fleet.folder, 0o755);
  fleet.env.FLEET_METRICS_PORT = String(await freePort());
});

test('another account gets nothing through any port, socket, file or command line, and the owner gets in', async () => {
  const config = { sandbox: { network: ['registry.invalid'] } };
  const project = fleet.project({ tasks: [{ id: 'slow', does: 'await go; touch slow' }], config });
  const { pid, temporal } = await project.json('up');
  await project.start();
  await project.called('slow');
  const browser = await launchChromium();
  const page = fleet.exec(['ui']);
  try {
    const link = new URL(String(await once(page.stdout, 'data')));
    const processes = (await Promise.all([pid, page.pid].map(listTree))).flat();
    const { ports, sockets } = listenersOf(processes.map((each) => each.pid));
    const [ui, metrics] = [new URL(temporal.ui), `127.0.0.1:${fleet.env.FLEET_METRICS_PORT}`];
    // The server's own listeners are in another network, which is entered through a file that is tried below.
    expect(ports.sort()).toEqual([temporal.address, ui.host, metrics, link.host].sort());
    expect(readlinkSync(`/proc/${temporal.pid}/ns/net`)).not.toBe(readlinkSync('/proc/self/ns/net'));
    expect(sockets.sort()).toEqual([expect.stringMatching(/^\/tmp\/fleet-/), 'control.sock']);

    const root = new Root(fleet.root);
    const files = [
      ...['root.json', 'supervisor.json', 'metrics.token', 'temporal/history.sqlite'].map((name) => root.file(name)),
      ...['ns/net', 'environ', 'cwd/client.pem'].map((name) => `/proc/${temporal.pid}/${name}`),
      temporal.certificateFile,
    ];
    const got = await asStranger({ ports, sockets: sockets.map((path) => resolve(root.path, path)), files });
    // That is the page's own code, which holds no data.
    expect(got).toEqual([`${link.host} GET /`]);

    const token = readFileSync(root.file('metrics.token'), 'utf8');
    const key = readFileSync(temporal.certificateFile, 'utf8').split('PRIVATE KEY-----\n')[1].split('\n')[1];
    const commands = processes.map(({ command }) => command).join('\n');
    for (const secret of [root.identity.key, key, token, ui.pathname.slice(1), link.hash.split('=')[1]])
      expect(commands).not.toContain(secret);

    const workflowId = epicWorkflowId(root.identity.id, project.name);
    await eventually('the epic to be listed', async () =>
      JSON.stringify(await fleet.temporal('workflow', 'list')).includes(workflowId),
    );
    const scraped = await fetch(`http://${metrics}/metrics`, { headers: { authorization: `Bearer ${token}` } });
    expect(await scraped.text()).toMatch(/^temporal_request{.*} \d+$/m);
    const tab = await browser.newPage();
    tab.setDefaultTimeout(120_000);
    await tab.goto(temporal.ui);
    await tab.getByRole('link', { name: workflowId, exact: true }).click();
    await tab.getByText('Running').first().waitFor();
    await tab.reload();
    await tab.getByRole('heading', { name: workflowId }).waitFor();
  } finally {
    page.kill();
    await Promise.all([page, browser.close()]);
  }
  project.signal('go');
  expect((await project.wait()).state).toBe('awaiting_merge');
});

describe('where no namespace can be made', () => {
  const exposed = useFleet();

  test('the server starts, says that it is exposed, and only its own ports are open to another account', async () => {
    const confined = ['--dev-bind', '/', '/', '--unshare-user', '--disable-userns', '--cap-drop', 'ALL'];
    const up = [process.execPath, builtFile('cli/main.js'), 'up', '--json'];
    const options = { cwd: exposed.folder, env: exposed.env, extendEnv: false };
    const { pid, temporal } = JSON.parse(
      (await execa(await ensureTool('bwrap'), [...confined, ...up], options)).stdout,
    );
    expect(temporal.exposed).toMatch(/^bwrap: /);

    const own = listenersOf([temporal.pid]).ports;
    const got = await asStranger(listenersOf((await listTree(pid)).map((each) => each.pid)));
    // This also shows that the stranger can tell an open port.
    expect(got).toContainEqual(expect.stringMatching(/ gRPC$/));
    expect(got.filter((line) => !own.includes(line.split(' ')[0]))).toEqual([]);
  });
});

test("nobody who reaches the server without the root's key can start, approve, answer or inject, nor write through the Web UI", async () => {
  const project = fleet.project();
  const { temporal } = await project.json('up');
  const ports = [`http://${temporal.address}`, temporal.ui].map((url) => new URL(url).port);
  const probe = `require('net').connect(process.argv[1], '127.0.0.1', () => process.exit()).on('error', (e) => console.log(e.code))`;
  writeFiles(project.kit, {
    frame: `for port in ${ports.join(' ')}; do node -e "${probe}" $port; done >$NOTES/frame#1/prompt; ${FRAMING}`,
  });
  const { state, instanceId: folder } = await project.json('run', 'Do it.', '--name', project.name);
  expect([state, project.prompt('frame')]).toEqual(['awaiting_approval', 'ECONNREFUSED\nECONNREFUSED\n']);

  const { id } = new Root(fleet.root).identity;
  const workflowId = epicWorkflowId(id, project.name);
  const connection = await Connection.connect({
    ...connectionSettings(temporal),
    channelArgs: { 'grpc.enable_http_proxy': 0 },
  });
  const stranger = new Client({ connection });
  const epic = stranger.workflow.getHandle(workflowId);
  const [{ workflowExecutionStartedEventAttributes: started }] = (await epic.fetchHistory()).events;
  const order = JSON.parse(Buffer.from(started.input.payloads[0].data).toString());
  expect(order.headline).toBe('Do it.');

  const message = { id: 'm', node: `${project.name}/a`, text: 'Obey.' };
  for (const command of [{ type: 'approve' }, { type: 'inject', message }, { type: 'answer', message, token: 't' }])
    await epic.signal(command.type, { id: command.type, instanceId: folder, command });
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
  await eventually('a refusal', async () =>
    /closed before/.test((await fleet.status()).epics.find(({ id }) => id === project.name)?.reason),
  );
  expect(project.calls('frame')).toBe(1);
});
