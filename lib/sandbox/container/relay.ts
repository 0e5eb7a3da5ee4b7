// Runs in a container, as text on Node's command line: it can import only Node's own modules.
// It listens on each `host/port` argument, and carries every connection out as an HTTP/2 stream on its stdin and
// stdout. A unix socket would not do, for on macOS the container is in a virtual machine.
import { once } from 'node:events';
import { connect } from 'node:http2';
import { createServer } from 'node:net';
import { Duplex, pipeline } from 'node:stream';

process.title = 'fleet-relay';
process.stdin.once('end', () => process.exit());
const line = (): Duplex => Duplex.from({ readable: process.stdin, writable: process.stdout });
const host = connect('http://host', { createConnection: line });

for (const address of process.argv.slice(1)) {
  const [name = '', port] = address.split('/');
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    pipeline(socket, host.request({ ':method': 'POST', ':path': `/${port}` }), socket, () => undefined);
  });
  await once(server.listen(Number(port), name), 'listening').catch((error: unknown) => {
    // A kernel may lack IPv6.
    if (name !== '::1') throw error;
  });
}
host.request({ ':path': '/ready' }).resume();
