// Temporal's development server has no login on any of its ports. So it runs in a network namespace of its own, beside
// a proxy that holds the only two ports on the host: one for gRPC, which demands the root's certificate, and one for the
// Web UI, which demands a token.
import { randomBytes, randomInt } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer, type Server } from 'node:net';
import { join } from 'node:path';
import { SEARCH_ATTRIBUTES } from '../../lib/domain/ids.ts';
import { FleetError, messageOf } from '../../lib/errors.ts';
import { readSchema } from '../../lib/journal/database.ts';
import type { Root } from '../../lib/root/root.ts';
import type { TemporalEndpoint } from '../../lib/root/supervisor-info.ts';
import { DEFERS_SYNC, HISTORY_DATABASE } from '../../lib/root/sync-history.ts';
import { AwakeTimer } from '../../lib/system/awake-timer.ts';
import { readJson, writeJson } from '../../lib/system/json-file.ts';
import { builtFile } from '../../lib/system/package.ts';
import { poll } from '../../lib/system/poll.ts';
import { type Running, start, type Started } from '../../lib/system/process.ts';
import { removeTree } from '../../lib/system/remove-tree.ts';
import { oneLine } from '../../lib/text/format.ts';
import { ensureTool } from '../../lib/tools/ensure.ts';
import type { ProgressListener } from '../../lib/tools/source.ts';
import { type TemporalCopy, temporalForDatabase, temporalForNewDatabase } from '../../lib/tools/temporal-versions.ts';
import { ensureCertificate, writeClientConfig } from './credentials.ts';
import type { ProxyRoute, ProxySettings, Ready, Upstreams } from './proxy-main.ts';

const HOST = '127.0.0.1';
const STAGE = 'stage.json';
const VERSION = 'server-version.json';
const SECRET_FLAGS = 'flags.json';
const START_MS = 60_000;
/** The proxy of a server that was just killed holds its ports a moment longer. */
const RELEASE_MS = 1000;
const MAX_TRIES = 3;

const SETTINGS = {
  // By default each activity waits some 70 ms for the server to notice it.
  'history.transferProcessorMaxPollRPS': 1000,
  'system.enableActivityEagerExecution': true,
  // By default no timer, and so no retry, is shorter than a second.
  'history.timerProcessorMaxTimeShift': '50ms',
  // Each checkpoint would update the list of workflows. Once a workflow has closed, what is left of those is skipped.
  'history.visibilityProcessorMaxPollRPS': 2,
  // So that it still gets through as many a second as by default.
  'history.visibilityTaskBatchSize': 1000,
  // One supervisor needs no more, and each further one costs forwarding and idle polls.
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  // The development server would read them from its database for every call. Fleet adds none after the start.
  'system.forceSearchAttributesCacheRefreshOnRead': false,
  'frontend.enableServerVersionCheck': false,
  // Its HTTP API would take requests from any web page.
  'frontend.httpAllowedHosts': ['disabled.invalid'],
  // It has no login of its own, so all that Fleet does not use is off.
  'frontend.enableBatcher': false,
  'frontend.enableSchedules': false,
  'frontend.enableUpdateWorkflowExecution': false,
  'worker.protectedNamespaces': ['default'],
};

export interface EmbeddedServer {
  endpoint: TemporalEndpoint;
  process: Running;
}

/** The words that put a command in a network namespace, or why there are none. */
interface Isolation {
  prefix: string[];
  exposed?: string;
}

/** Temporal's development server, with its data in the root. It keeps its ports if they are free, so clients go on. */
export async function startServer(root: Root, before: TemporalEndpoint | undefined): Promise<EmbeddedServer> {
  const { path, server } = await chooseTemporal(root);
  const record = root.file('temporal', VERSION);
  mkdirSync(root.file('temporal'), { recursive: true, mode: 0o700 });
  if (readJson(record) !== server) await writeJson(record, server);
  return startIn(root.file('temporal'), path, before);
}

/** A copy of Temporal that can open the root's history. It is installed if need be. */
export async function chooseTemporal(root: Root, progress: ProgressListener = () => undefined): Promise<TemporalCopy> {
  if (!hasDatabase(root.file('temporal'))) return temporalForNewDatabase(progress);
  const recorded = readJson<string>(root.file('temporal', VERSION));
  return temporalForDatabase(recorded, (temporal) => hasSameTables(root, temporal), progress);
}

/** No version is written in the database, so this has the server make an empty one to compare. */
async function hasSameTables(root: Root, temporal: string): Promise<boolean> {
  const tables = readSchema(root.file('temporal', HISTORY_DATABASE));
  const folder = mkdtempSync(root.file('trial-'));
  try {
    const { process: server } = await startIn(folder, temporal);
    server.kill();
    await server.exit;
    return readSchema(join(folder, HISTORY_DATABASE)) === tables;
  } finally {
    await removeTree(folder);
  }
}

async function startIn(folder: string, temporal: string, before?: TemporalEndpoint): Promise<EmbeddedServer> {
  const isolation = await findIsolation();
  const [port, uiPort] =
    before?.pid === undefined
      ? []
      : [`http://${before.address}`, before.ui ?? ''].map((url) => Number(new URL(url).port));
  const listeners = await Promise.all([listen(port), listen(uiPort)]);
  const tryWith = async (chosen: Isolation, tries = 1): Promise<EmbeddedServer> => {
    const result = await launch(folder, temporal, chosen, listeners);
    if ('endpoint' in result) return result;
    // It can be killed while it starts, or lose a port that was free to another root's server.
    if (!result.timedOut && tries < MAX_TRIES) return tryWith(chosen, tries + 1);
    if (result.output.startsWith('bwrap: ')) return tryWith({ prefix: [], exposed: oneLine(result.output, 300) });
    throw new FleetError(`The Temporal server did not start: ${result.output || 'it said nothing'}`);
  };
  // By then the proxy has its own copies.
  return tryWith(isolation).finally(() => listeners.forEach((listener) => listener.close()));
}

async function findIsolation(): Promise<Isolation> {
  if (process.platform !== 'linux') return { prefix: [], exposed: 'only Linux has network namespaces' };
  return ensureTool('bwrap').then(
    (bwrap) => ({ prefix: [bwrap, '--dev-bind', '/', '/', '--unshare-net'] }),
    (error: unknown) => ({ prefix: [], exposed: oneLine(messageOf(error), 300) }),
  );
}

async function launch(
  folder: string,
  temporal: string,
  { prefix, exposed }: Isolation,
  [grpcListener, uiListener]: [Server, Server],
): Promise<EmbeddedServer | { output: string; timedOut: boolean }> {
  await prepareDatabase(folder);
  const isMade = readJson(join(folder, STAGE)) === 'made';
  const { file: certificateFile, pem } = await ensureCertificate(folder);
  const path = `/${randomBytes(18).toString('base64url')}`;
  // Every account can read a command line, so this flag is in a file.
  const secretFlags = { env: { default: { 'ui-public-path': path } } };
  writeFileSync(join(folder, SECRET_FLAGS), JSON.stringify(secretFlags), { mode: 0o600 });
  const upstreams = await chooseUpstreams();
  // Outside a namespace, another program may answer on its port. And a new database has no search attributes yet.
  const settings: ProxySettings = { ...upstreams, trustsAnswer: isMade && prefix.length > 0 };
  const proxy = [process.execPath, builtFile('workers/temporal/proxy-main.js'), JSON.stringify(settings)];
  const server = start([...prefix, ...proxy, temporal, 'server', 'start-dev', ...flagsFor(upstreams)], {
    cwd: folder,
    // Collecting garbage less often trades memory for processor time. Without USER, an account that is not in
    // /etc/passwd, such as one from LDAP, cannot start it.
    env: { HOME: folder, USER: 'fleet', GOGC: '400', GOMEMLIMIT: '512MiB' },
    ipc: true,
  });
  const output = Promise.all([server.stdout, server.stderr].map(readEnd));
  let timedOut = false;
  const timer = new AwakeTimer(START_MS, () => {
    timedOut = true;
    server.kill();
  });
  try {
    const ready = await nextMessage(server);
    const serves =
      ready &&
      (await route(server, { grpc: { pem } }, grpcListener)) &&
      (await route(server, { ui: { path } }, uiListener));
    if (!serves) return { output: (await output).join('').trim(), timedOut };
    if (!isMade) await writeJson(join(folder, STAGE), 'made');
    const [address, namespace] = [`${HOST}:${portOf(grpcListener)}`, 'default'];
    const configFile = writeClientConfig(folder, { address, namespace, certificateFile });
    const ui = `http://${HOST}:${portOf(uiListener)}${path}`;
    return {
      process: server,
      endpoint: { address, namespace, ui, pid: ready.pid, certificateFile, configFile, exposed },
    };
  } catch (error) {
    server.kill();
    throw error;
  } finally {
    timer.stop();
  }
}

function flagsFor({ grpc, ui }: Upstreams): string[] {
  return [
    ...['--ip', grpc.host, '--port', String(grpc.port), '--ui-ip', ui.host, '--ui-port', String(ui.port)],
    ...['--db-filename', HISTORY_DATABASE, '--log-level', 'error'],
    ...['--sqlite-pragma', 'journal_mode=WAL', '--sqlite-pragma', `synchronous=${DEFERS_SYNC ? 'NORMAL' : 'FULL'}`],
    ...['--env-file', SECRET_FLAGS],
    ...SEARCH_ATTRIBUTES.flatMap((name) => ['--search-attribute', `${name}=Keyword`]),
    ...Object.entries(SETTINGS).flatMap(([key, value]) => [
      '--dynamic-config-value',
      `${key}=${JSON.stringify(value)}`,
    ]),
  ];
}

/** Undefined if the proxy ends first. */
function nextMessage({ channel, exit }: Started): Promise<Ready | undefined> {
  return Promise.race([new Promise<Ready>((resolve) => channel.once('message', resolve)), exit.then(() => undefined)]);
}

/** A listening socket stays in the host's network, whichever process holds it. */
function route(server: Started, message: ProxyRoute, listener: Server): Promise<Ready | undefined> {
  server.channel.send(message, listener);
  return nextMessage(server);
}

async function readEnd(stream: Running['stdout']): Promise<string> {
  let end = '';
  for await (const text of stream.setEncoding('utf8')) end = (end + (text as string)).slice(-2000);
  return end;
}

/** The server can never open a database that it was killed while making. Such a one holds no work, and is made anew. */
function hasDatabase(folder: string): boolean {
  return existsSync(join(folder, HISTORY_DATABASE)) && readJson(join(folder, STAGE)) !== 'making';
}

async function prepareDatabase(folder: string): Promise<void> {
  if (hasDatabase(folder)) return;
  await writeJson(join(folder, STAGE), 'making');
  for (const suffix of ['', '-wal', '-shm', '-journal'])
    rmSync(join(folder, HISTORY_DATABASE + suffix), { force: true });
}

/** They are free on the host too, for a server that gets no namespace. Its UI is then where no web page can guess. */
async function chooseUpstreams(): Promise<Upstreams> {
  const probes = await Promise.all([listen(), listen()]);
  const [port, uiPort] = [portOf(probes[0]), portOf(probes[1])];
  for (const probe of probes) probe.close();
  // Only Linux answers on all of 127.0.0.0/8.
  const host = process.platform === 'linux' ? [127, ...[1, 2, 3].map(() => randomInt(1, 255))].join('.') : HOST;
  return { grpc: { host: HOST, port }, ui: { host, port: uiPort } };
}

/** Below the range that the system hands to outgoing connections, so that a port stays free across a restart. */
async function listen(wanted?: number): Promise<Server> {
  const bind = (port: number): Promise<Server | undefined> => {
    const listener = createServer((socket) => socket.destroy()).listen(port, HOST);
    return once(listener, 'listening').then(
      () => listener,
      () => undefined,
    );
  };
  let listener = wanted === undefined ? undefined : await poll(() => bind(wanted), RELEASE_MS);
  while (!listener) listener = await bind(randomInt(20_000, 32_000));
  return listener;
}

const portOf = (listener: Server): number => (listener.address() as AddressInfo).port;
