// The proxy of one sandbox, on a port of the host. Every account and every other sandbox may find that, so it demands a
// password that only this sandbox's variables hold.
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../system/process.ts';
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

/** @param temporary The sandbox's own folder for temporary files. */
export async function openLocalProxy(
  { hosts, open = false }: Network,
  userEnv: NodeJS.ProcessEnv,
  temporary: string,
): Promise<LocalProxy> {
  const allowed = hosts.flatMap(parseEntry);
  const local = allowed.filter(({ host }) => isLoopback(host));
  const password = randomBytes(16).toString('hex');
  const proxy = createProxy(allowed, open, userEnv, password);
  const connections = new Connections();
  const port = await listenOn(connections.serve(proxy.accept), '127.0.0.1');
  const url = `http://fleet:${password}@127.0.0.1:${port}`;
  return {
    ports: [port, ...local.map((target) => target.port)],
    env: { ...proxyVariables(url, local), ...mavenVariables(new URL(url), temporary) },
    traffic: proxy.traffic,
    close() {
      connections.close();
      proxy.close();
    },
  };
}

/** Maven takes a proxy's password only from a settings file. */
function mavenVariables({ hostname: host, port, username, password }: URL, folder: string): Environment {
  const fields = Object.entries({ host, port, username, password, nonProxyHosts: 'localhost|127.*' });
  const proxy = fields.map(([name, value]) => `<${name}>${value}</${name}>`).join('');
  const file = join(folder, 'maven-settings.xml');
  writeFileSync(file, `<settings><proxies><proxy>${proxy}</proxy></proxies></settings>\n`);
  return { MAVEN_ARGS: `--global-settings ${file}` };
}
