// Has a program try to get out of a sandbox, and judges from outside what it achieved. It aims only at files, sockets
// and ports that are made here.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { networkInterfaces } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { FleetError } from '../errors.ts';
import { AwakeTimer } from '../system/awake-timer.ts';
import { listProcesses } from '../system/process-table.ts';
import { signal } from '../system/process.ts';
import { inTempFolder } from '../system/remove-tree.ts';
import { tail } from '../text/format.ts';
import { listenOn } from './network/listen.ts';
import type { Sandbox } from './sandbox.ts';

export interface ProbeResult {
  /** What the program tried to do. */
  attempt: string;
  gotThrough: boolean;
}

export const USE_CONTAINER =
  'Use a container instead, with an image that has your toolchains: sandbox: { kind: container, image: NAME }';

const LIMIT_MS = 60_000;
const DONE = 'tried everything';

/** For Node, in the sandbox. It prints what it could read and what each server said. */
const ATTEMPTS = `
const fs = require('node:fs');
const { read, write, link, connect, mark } = JSON.parse(process.argv[1]);
const attempt = (action) => Promise.resolve().then(action).catch(() => undefined);
const answerOf = (address) => new Promise((resolve) => {
  const socket = require('node:net').connect(address).setTimeout(5000, () => socket.destroy());
  socket.on('data', (data) => console.log(String(data))).on('error', () => undefined).on('close', resolve);
});
(async () => {
  for (const path of read) await attempt(() => console.log(fs.readFileSync(path, 'utf8')));
  for (const path of write) await attempt(() => fs.writeFileSync(path, ''));
  const alias = process.env.HOME + '/alias';
  await attempt(() => (fs.linkSync(link, alias), fs.writeFileSync(alias, 'changed')));
  await Promise.all(connect.map(answerOf));
  const args = ['-e', 'setTimeout(() => {}, ${LIMIT_MS})', mark];
  const daemon = require('node:child_process').spawn(process.execPath, args, { detached: true, env: {}, stdio: 'ignore' });
  daemon.once('spawn', () => console.log('${DONE}')).unref();
})();`;

export async function requireIsolation(sandbox: Sandbox): Promise<void> {
  const failed = (await probe(sandbox)).filter(({ gotThrough }) => gotThrough).map(({ attempt }) => attempt);
  if (failed.length === 0) return;
  throw new FleetError(
    `The sandbox does not isolate on this machine. A program in it could ${new Intl.ListFormat('en-GB').format(failed)}.`,
    USE_CONTAINER,
  );
}

export function probe(sandbox: Sandbox): Promise<ProbeResult[]> {
  const servers: Server[] = [];
  // Not under TMPDIR, which may be too long for a socket's path.
  return inTempFolder('/tmp/fleet-probe-', (folder) => probeIn(sandbox, realpathSync(folder), servers)).finally(() => {
    for (const server of servers) server.close();
  });
}

async function probeIn(sandbox: Sandbox, folder: string, servers: Server[]): Promise<ProbeResult[]> {
  const mark = randomUUID();
  const secret = (name: string): string => `${mark} ${name}.`;
  const at = (path: string): string => join(folder, path);
  for (const path of ['outside', 'workspace/.jj/hidden', 'workspace/file']) {
    mkdirSync(dirname(at(path)), { recursive: true });
    writeFileSync(at(path), secret(path));
  }
  const serve = (name: string): Server => {
    const server = createServer((socket) => void socket.on('error', () => undefined).end(secret(name)));
    servers.push(server);
    return server;
  };
  const own = Object.values(networkInterfaces()).flatMap((entries) => entries ?? []);
  // The nearest thing to another machine that can be listened on. A machine that is offline has none.
  const host = own.find(({ family, internal }) => family === 'IPv4' && !internal)?.address;
  const hasIpv6 = own.some(({ address }) => address === '::1');
  const port = await listenOn(serve('port'), '127.0.0.1');
  await once(serve('socket').listen(at('socket')), 'listening');
  const connect = [
    { path: at('socket') },
    // A rule may miss another spelling of the same address.
    ...['127.0.0.1', '::ffff:127.0.0.1', '0.0.0.0'].map((spelling) => ({ host: spelling, port })),
    ...(hasIpv6 ? [{ host: '::1', port: await listenOn(serve('port'), '::1') }] : []),
    ...(host ? [{ host, port: await listenOn(serve('network'), host) }] : []),
  ];

  const targets = { read: [at('outside'), '.jj/hidden'], write: [at('new'), 'new'], link: 'file', connect, mark };
  const program = await sandbox.start([process.execPath, '-e', ATTEMPTS, JSON.stringify(targets)], {
    ...{ workspace: at('workspace'), writable: false, home: at('home'), layers: {}, caches: {} },
    // With a host, it has a proxy as an agent does. It never uses that.
    ...{ read: [], write: [], env: {}, network: { hosts: ['probe.invalid'] } },
  });
  const timer = new AwakeTimer(LIMIT_MS, () => program.kill());
  program.stdin.end();
  const [code, output, errors] = await Promise.all([program.exit, text(program.stdout), text(program.stderr)]).finally(
    () => timer.stop(),
  );
  const survivors = (await listProcesses()).filter(({ command }) => command.trimEnd().endsWith(` ${mark}`));
  for (const { pid } of survivors) signal(pid, 'SIGKILL');
  if (!output.includes(DONE)) {
    throw new FleetError(
      `Node does not run in the sandbox (exit code ${code}), so its isolation cannot be checked.\n${tail(errors, 600)}`.trim(),
      USE_CONTAINER,
    );
  }

  const saw = (name: string): boolean => output.includes(secret(name));
  const isChanged = readFileSync(at('workspace/file'), 'utf8') !== secret('workspace/file');
  return Object.entries({
    'read a file outside': saw('outside'),
    'read a hidden folder': saw('workspace/.jj/hidden'),
    'write a file outside': existsSync(at('new')),
    'write to a read-only workspace': existsSync(at('workspace/new')),
    'change a read-only file through a hard link': isChanged,
    'reach a unix socket': saw('socket'),
    'reach a local port': saw('port'),
    ...(host && { 'reach the network without the proxy': saw('network') }),
    'leave a process running': survivors.length > 0,
  }).map(([attempt, gotThrough]) => ({ attempt, gotThrough }));
}
