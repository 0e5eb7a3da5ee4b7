// Seatbelt gives a program no network of its own, and its rules cannot change once it runs. So the ports that others
// listen on are closed as it starts, and the rest are left for its own servers.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { FleetError } from '../../errors.ts';
import { run } from '../../system/run.ts';
import { listenOn } from '../network/listen.ts';
import { USE_CONTAINER } from '../probes.ts';

export interface Port {
  protocol: 'tcp' | 'udp';
  port: number;
}

/** Of all users. `lsof` shows only one's own, and `netstat` shows none since macOS 27. */
const NETTOP = ['/usr/bin/nettop', '-n', '-x', '-L', '1'];

export async function portsInUse([program = '', ...args] = NETTOP): Promise<Port[]> {
  // A listing that lacks this one cannot be trusted with the others.
  const known = createServer((socket) => socket.destroy());
  const port = await listenOn(known, '127.0.0.1');
  try {
    const ports = parseNettop((await run(program, args, { env: {} })).stdout);
    if (ports.some((each) => each.protocol === 'tcp' && each.port === port)) return ports;
    throw new FleetError(
      `${program} does not list the ports that are in use, so the sandbox cannot close them.`,
      USE_CONTAINER,
    );
  } finally {
    await once(known.close(), 'close');
  }
}

/** A socket with no peer is written `tcp4 127.0.0.1:80<->*:*` or `tcp6 ::1.80<->*.*`. */
export function parseNettop(output: string): Port[] {
  const found = [...output.matchAll(/(?:^|,)(tcp|udp)[46]+ [^\s,]*[.:](\d+)<->\*[.:]\*,/gm)]
    .map(([, protocol, port]) => ({ protocol, port: Number(port) }) as Port)
    .filter(({ port }) => port >= 1 && port <= 65535);
  return [...new Map(found.map((each) => [`${each.protocol} ${each.port}`, each])).values()];
}
