// A container's first process. It lives as long as its stdin is open, which only this process holds, and when it ends
// the kernel ends all the others. It runs as another user, so that the program cannot keep it from ending.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http2';
import { connect } from 'node:net';
import { Duplex, pipeline } from 'node:stream';
import type { Running } from '../../system/process.ts';
import { BRIDGE_SCRIPT, type Gateway } from '../network/gateway.ts';

export const INIT_USER = '65534:65534';

/** With Node's default of 10, an install's many downloads at once would get new connections refused. */
const SESSION_MB = 256;

/** The arguments for /bin/sh. The shell stays, to collect orphans. */
export function initCommand(gateway: Gateway | undefined): string[] {
  if (!gateway) return ['-c', 'echo ready; (read -r _); exit 0'];
  const bridge = readFileSync(BRIDGE_SCRIPT, 'utf8');
  const needsNode =
    "command -v node >/dev/null || { echo 'its image has no node, which a network needs' >&2; exit 1; }";
  const node = 'NODE_OPTIONS= node --input-type=module --eval "$@"';
  return ['-c', `${needsNode}; ${node}; exit 0`, 'fleet', bridge, 'stdio', gateway.addresses];
}

/** Resolves once the container is ready, and never if it fails to start. From then on its connections are served. */
export function serveInit({ stdin, stdout }: Running, gateway: Gateway | undefined): Promise<void> {
  return new Promise((ready) => {
    if (!gateway) return void stdout.on('data', () => ready());
    const server = createServer({ maxSessionMemory: SESSION_MB }).on('stream', (stream, { ':path': path = '' }) => {
      const socket = gateway.sockets.get(Number(path.slice(1)));
      stream.on('error', () => undefined).respond({}, { endStream: !socket });
      if (socket) pipeline(stream, connect({ path: socket, allowHalfOpen: true }), stream, () => undefined);
      else ready();
    });
    const stdio = Duplex.from({ readable: stdout, writable: stdin }).on('error', () => undefined);
    server.emit('connection', stdio);
  });
}
