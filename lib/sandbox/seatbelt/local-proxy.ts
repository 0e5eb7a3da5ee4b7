// The proxy of one sandbox, on a port of the host. Every account and every other sandbox may find that, so it demands a
// password that only this sandbox's variables hold.
import { randomBytes } from 'node:crypto';
import { isLoopback } from '../network/addresses.ts';
import { Connections } from '../network/connections.ts';
import { type Gateway, proxyVariables } from '../network/gateway.ts';
import { parseEntry } from '../network/hosts.ts';
import { listenOn } from '../network/listen.ts';
import { createProxy } from '../network/proxy.ts';
import type { Network } from '../sandbox.ts';

export interface LocalProxy extends Pick<Gateway, 'env' | 'traffic' | 'close'> {
  /** The local ports that the sandbox may reach: this proxy's, and those that the allow-list names. */
  ports: number[];
}

export async function openLocalProxy(
  { hosts, open = false }: Network,
  userEnv: NodeJS.ProcessEnv,
): Promise<LocalProxy> {
  const allowed = hosts.flatMap(parseEntry);
  const local = allowed.filter(({ host }) => isLoopback(host));
  const password = randomBytes(16).toString('hex');
  const proxy = createProxy(allowed, open, userEnv, password);
  const connections = new Connections();
  const port = await listenOn(connections.serve(proxy.accept), '127.0.0.1');
  return {
    ports: [port, ...local.map((target) => target.port)],
    env: proxyVariables(`http://fleet:${password}@127.0.0.1:${port}`, local),
    traffic: proxy.traffic,
    close() {
      connections.close();
      proxy.close();
    },
  };
}
