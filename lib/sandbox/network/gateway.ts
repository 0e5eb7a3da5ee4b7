// The host's end of a sandbox's network: unix sockets, which the bridge inside the sandbox serves on its loopback.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { builtFile } from '../../system/package.ts';
import type { Environment } from '../../system/process.ts';
import type { Network, Sandboxed } from '../sandbox.ts';
import { isLoopback } from './addresses.ts';
import { Connections } from './connections.ts';
import { parseEntry, type Target } from './hosts.ts';
import { createProxy } from './proxy.ts';

export interface Gateway {
  /** The bridge's argument: the `host/port` addresses to listen on, with commas between them. */
  addresses: string;
  /** The host's socket for each port. */
  sockets: Map<number, string>;
  env: Environment;
  traffic: Sandboxed['traffic'];
  /** Takes the sockets out of the host's file system. A sandbox that has mounted them keeps them. */
  unlink(): void;
  close(): void;
}

export const BRIDGE_SCRIPT = builtFile('lib/sandbox/network/bridge.js');

/** Above the ports that Linux hands out by itself, and unlikely to be one that a test suite wants. */
const PROXY: Target = { host: '127.0.0.1', port: 64617 };

export const hasNetwork = ({ hosts, open = false }: Network): boolean => open || hosts.length > 0;

export async function openGateway({ hosts, open = false }: Network, userEnv: NodeJS.ProcessEnv): Promise<Gateway> {
  const allowed = hosts.flatMap(parseEntry);
  const forwarded = allowed.filter(({ host }) => isLoopback(host));
  const proxy = createProxy(allowed, open, userEnv);
  const handlers = new Map(forwarded.map((target) => [target.port, (socket: Socket) => forward(socket, target)]));
  let proxyPort = PROXY.port;
  while (handlers.has(proxyPort)) proxyPort++;
  handlers.set(proxyPort, proxy.accept);

  // Only its owner can enter it. Not under TMPDIR, which may be longer than the 107 bytes of a socket's path.
  const folder = mkdtempSync('/tmp/fleet-');
  const sockets: Gateway['sockets'] = new Map();
  const connections = new Connections();
  const unlink = (): void => rmSync(folder, { recursive: true, force: true });
  const close = (): void => {
    connections.close();
    proxy.close();
  };
  try {
    for (const [port, handle] of handlers) {
      const path = join(folder, String(port));
      await once(connections.serve(handle).listen(path), 'listening');
      sockets.set(port, path);
    }
  } catch (error) {
    close();
    unlink();
    throw error;
  }

  const addresses = [...new Set([{ ...PROXY, port: proxyPort }, ...forwarded].flatMap(addressesOf))].join(',');
  const env = proxyVariables(`http://${PROXY.host}:${proxyPort}`, forwarded);
  return { addresses, sockets, env, traffic: proxy.traffic, unlink, close };
}

/** `localhost` is either address, depending on the client. */
function addressesOf({ host, port }: Target): string[] {
  const hosts = ['localhost', '127.0.0.1', '::1'].includes(host) ? ['127.0.0.1', '::1'] : [host];
  return hosts.map((each) => `${each}/${port}`);
}

function forward(socket: Socket, target: Target): void {
  pipeline(socket, connect({ ...target, allowHalfOpen: true, noDelay: true }), socket, () => undefined);
}

export function proxyVariables(url: string, forwarded: Target[]): Environment {
  const direct = [...new Set(['localhost', '127.0.0.1', '::1', ...forwarded.map(({ host }) => host)])].join(',');
  const names = ['HTTP_PROXY', 'HTTPS_PROXY', 'http_proxy', 'https_proxy', 'YARN_HTTP_PROXY', 'YARN_HTTPS_PROXY'];
  return {
    ...Object.fromEntries(names.map((name) => [name, url])),
    NO_PROXY: direct,
    no_proxy: direct,
    NODE_USE_ENV_PROXY: '1',
    JAVA_TOOL_OPTIONS: javaOptions(new URL(url)),
  };
}

/** Java reads no proxy variable, and Maven 3.9 reads Java's settings only if it is told to. */
function javaOptions({ hostname, port, username, password }: URL): string {
  const proxy = [`Host=${hostname}`, `Port=${port}`, ...(password ? [`User=${username}`, `Password=${password}`] : [])];
  return [
    ...['http', 'https'].flatMap((scheme) => proxy.map((setting) => `-D${scheme}.proxy${setting}`)),
    // Java's own client, which Gradle's wrapper uses, would send no password for HTTPS.
    ...(password ? ['-Djdk.http.auth.tunneling.disabledSchemes='] : []),
    '-Daether.connector.http.useSystemProperties=true',
  ].join(' ');
}
