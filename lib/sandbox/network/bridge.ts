// The sandbox's end of its network: `bridge TRANSPORT HOST/PORT,…` listens on each address and carries every connection
// to the gateway on the host. It runs alone in the sandbox, so it can import only Node's own modules.
import { once } from 'node:events';
import { closeSync, openSync, writeSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { Duplex, pipeline } from 'node:stream';

interface Transport {
  open(port: string): Duplex;
  reportReady(): void;
}

/** For bwrap, which mounts the gateway's unix socket for each port beside this file. */
const sockets: Transport = {
  open: (port) => connect({ path: new URL(port, import.meta.url).pathname, allowHalfOpen: true }),
  reportReady() {
    writeSync(1, 'listening');
    closeSync(1);
    // Otherwise the first connection would become descriptor 1, which Node never closes.
    openSync('/dev/null', 'w');
  },
};

/** For a container, which on macOS is in a virtual machine that no unix socket reaches: HTTP/2 on stdin and stdout. */
async function stdio(): Promise<Transport> {
  const http2 = await import('node:http2');
  process.stdin.once('end', () => process.exit());
  const createConnection = (): Duplex => Duplex.from({ readable: process.stdin, writable: process.stdout });
  const session = http2.connect('http://host', { createConnection });
  return {
    open: (port) => session.request({ ':method': 'POST', ':path': `/${port}` }),
    reportReady: () => void session.request({ ':path': '/ready' }).resume(),
  };
}

const [kind, addresses = ''] = process.argv.slice(-2);
// A program that kills every `node` in its sandbox must not lose its network.
process.title = 'fleet-bridge';
const transport = kind === 'stdio' ? await stdio() : sockets;
for (const address of addresses.split(',')) {
  const [host, port = ''] = address.split('/');
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    pipeline(socket, transport.open(port), socket, () => undefined);
  });
  await once(server.listen(Number(port), host), 'listening').catch((error: unknown) => {
    // A kernel may lack IPv6.
    if (host !== '::1') throw error;
  });
}
transport.reportReady();
