// Runs inside a box, where it is mounted alone: it can import only Node's own modules.
// For each `host/port` argument it listens there, and hands connections to the unix socket of that port, beside it.
import { once } from 'node:events';
import { closeSync, openSync, writeSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

async function listen(host: string, port: string): Promise<void> {
  const path = new URL(port, import.meta.url).pathname;
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    pipeline(socket, connect({ path, allowHalfOpen: true }), socket, () => undefined);
  });
  await once(server.listen(Number(port), host), 'listening');
}

for (const address of process.argv.slice(2)) {
  const [host = '', port = ''] = address.split('/');
  await listen(host, port).catch((error: unknown) => {
    // A kernel may lack IPv6.
    if (host !== '::1') throw error;
  });
}

// A program that stops every `node` in its box must not cut its own line.
process.title = 'fleet-bridge';
writeSync(1, 'listening');
closeSync(1);
// Or the first connection would become descriptor 1, which Node never closes.
openSync('/dev/null', 'w');
