import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { FleetError } from '../lib/core/errors.ts';
import { SEARCH_ATTRIBUTES } from '../lib/core/ids.ts';
import { readJson, writeJson } from '../lib/host/json-file.ts';
import { poll } from '../lib/host/poll.ts';
import type { TemporalSite } from '../lib/host/presence.ts';
import { type Running, start } from '../lib/host/process.ts';
import type { Root } from '../lib/host/root.ts';
import { ensureTool } from '../lib/host/tools/ensure.ts';
import { frontUi, hiddenLoopback } from './ui-front.ts';

const HOST = '127.0.0.1';
const DATABASE = 'history.sqlite';
const STAGE = 'stage.json';
const START_MS = 60_000;
const MAX_TRIES = 3;

const SETTINGS = {
  // By default each activity waits some 70 ms for the server to notice it.
  'history.transferProcessorMaxPollRPS': 1000,
  'system.enableActivityEagerExecution': true,
  // By default no timer, and so no retry, is shorter than a second.
  'history.timerProcessorMaxTimeShift': '50ms',
  // One supervisor needs no more, and each further one costs forwarding and idle polls.
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  'frontend.enableServerVersionCheck': false,
  // Its HTTP API would take requests from any web page.
  'frontend.httpAllowedHosts': ['disabled.invalid'],
  // It has no login either, so all that Fleet does not use is off.
  'frontend.enableBatcher': false,
  'frontend.enableSchedules': false,
  'frontend.enableUpdateWorkflowExecution': false,
  'worker.protectedNamespaces': ['default'],
};

export interface EmbeddedServer {
  site: TemporalSite;
  process: Running;
}

/** Temporal's development server, with its data in the root. It keeps its ports if they are free, so links stay good. */
export async function startServer(root: Root, before: TemporalSite | undefined, tries = 1): Promise<EmbeddedServer> {
  const earlier =
    before?.pid === undefined
      ? []
      : [`http://${before.address}`, before.ui ?? ''].map((url) => Number(new URL(url).port));
  const port = await freePort(earlier[0]);
  const uiPort = await freePort(earlier[1], port);
  const ui = { host: hiddenLoopback(), port: await freePort(undefined, port, uiPort) };
  const folder = root.file('temporal');
  const isNew = await prepareDatabase(folder);

  const flags = [
    ...['--ip', HOST, '--port', String(port), '--ui-ip', ui.host, '--ui-port', String(ui.port)],
    ...['--db-filename', DATABASE, '--sqlite-pragma', 'journal_mode=WAL', '--log-level', 'error'],
    ...SEARCH_ATTRIBUTES.flatMap((name) => ['--search-attribute', `${name}=Keyword`]),
    ...Object.entries(SETTINGS).flatMap(([key, value]) => [
      '--dynamic-config-value',
      `${key}=${JSON.stringify(value)}`,
    ]),
  ];
  const server = start([await ensureTool('temporal'), 'server', 'start-dev', ...flags], {
    cwd: folder,
    // Collecting garbage less often trades memory for processor time.
    env: { HOME: folder, GOGC: '400', GOMEMLIMIT: '512MiB' },
  });
  let output = '';
  let exited = false;
  void server.exit.then(() => (exited = true));
  for (const stream of [server.stdout, server.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => (output = (output + text).slice(-2000)));
  }

  // It prints its addresses once it is ready, which also proves that the ports are its own.
  const ready = await poll(async () => exited || (output.includes(`:${ui.port}`) && (await accepts(port))), START_MS);
  const closeFront = ready && !exited && (await frontUi({ host: HOST, port: uiPort }, ui).catch(() => undefined));
  if (!closeFront) {
    server.kill();
    await server.exit;
    // It can be killed while it starts, or lose a port that was free to another root's server.
    if (ready && tries < MAX_TRIES) return startServer(root, before, tries + 1);
    throw new FleetError(`The Temporal server did not start: ${output.trim() || 'it said nothing'}`);
  }
  void server.exit.then(closeFront);
  if (isNew) await writeJson(join(folder, STAGE), 'made');
  return {
    process: server,
    site: { address: `${HOST}:${port}`, namespace: 'default', ui: `http://${HOST}:${uiPort}`, pid: server.pid },
  };
}

/** The server can never open a database that it was killed while making. Such a one holds no work, and is made anew. */
async function prepareDatabase(folder: string): Promise<boolean> {
  if (existsSync(join(folder, DATABASE)) && readJson(join(folder, STAGE)) !== 'making') return false;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  await writeJson(join(folder, STAGE), 'making');
  for (const suffix of ['', '-wal', '-shm', '-journal']) rmSync(join(folder, DATABASE + suffix), { force: true });
  return true;
}

/** Below the range that the system hands to outgoing connections, so that a port stays free across a restart. */
async function freePort(wanted: number | undefined, ...taken: number[]): Promise<number> {
  for (let port = wanted ?? randomInt(20_000, 32_000); ; port = randomInt(20_000, 32_000)) {
    const probe = createServer().listen(port, HOST);
    const free = await once(probe, 'listening').then(
      () => true,
      () => false,
    );
    await new Promise((closed) => probe.close(closed));
    if (free && !taken.includes(port)) return port;
  }
}

function accepts(port: number): Promise<boolean> {
  const socket = connect(port, HOST);
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
