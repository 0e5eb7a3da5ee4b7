// The entry point of the embedded server's proxy: `proxy-main.js SETTINGS COMMAND...`. It runs the server beside
// itself, and ends with it. The supervisor then sends it the host's listening sockets, each with the secret to demand.
// Every start of the server waits for this file to load, so it imports little.
import { once } from 'node:events';
import { connect, type Server } from 'node:net';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { poll } from '../../lib/system/poll.ts';
import { startInOwnGroup } from '../../lib/system/process.ts';
import { type Address, createUiProxy } from './ui-proxy.ts';

/** Where the server itself listens. */
export type Upstreams = Record<'grpc' | 'ui', Address>;
export interface ProxySettings extends Upstreams {
  /** Whether the server is ready once it answers. It says so up to a second later, after it has hashed its own program. */
  trustsAnswer: boolean;
}
export type ProxyRoute = { grpc: { pem: string } } | { ui: { path: string } };

/** Sent once the server is ready, and again in answer to each route. */
export interface Ready {
  pid: number;
}

const [given = '', ...command] = process.argv.slice(2);
const { trustsAnswer, ...upstreams } = JSON.parse(given) as ProxySettings;
const temporal = startInOwnGroup(command).once('exit', () => process.exit(1));
const sendReady = (): unknown => process.send?.({ pid: temporal.pid });

function createGrpcProxy(pem: string): Server {
  const mutualTls = { key: pem, cert: pem, ca: pem, requestCert: true, rejectUnauthorized: true };
  return createServer({ ...mutualTls, ALPNProtocols: ['h2'] }, (socket) => {
    pipeline(socket, connect({ ...upstreams.grpc, noDelay: true }), socket, () => undefined);
  });
}

async function emits(address: Address, event: 'connect' | 'data'): Promise<boolean> {
  const socket = connect(address);
  const emitted = await once(socket, event).catch(() => undefined);
  socket.destroy();
  return emitted !== undefined;
}

process.on('message', (route: ProxyRoute, listener) => {
  const proxy = 'grpc' in route ? createGrpcProxy(route.grpc.pem) : createUiProxy(upstreams.ui, route.ui.path);
  // A connection that cannot be accepted is no reason to stop the server.
  (listener as Server).on('error', () => undefined);
  (listener as Server).on('connection', (socket) => proxy.emit('connection', socket.setNoDelay()));
  sendReady();
});

// It prints its addresses once it is ready, which also proves that the ports are its own.
let printed = '';
temporal.stdout.setEncoding('utf8').on('data', (text: string) => (printed = (printed + text).slice(-2000)));
const hasPrinted = (): boolean => printed.includes(`:${upstreams.ui.port}`);
// A gRPC server speaks first, as soon as it serves.
const answers = async (): Promise<boolean> => (await emits(upstreams.ui, 'connect')) && emits(upstreams.grpc, 'data');
await poll(() => (trustsAnswer || hasPrinted()) && answers());
sendReady();
