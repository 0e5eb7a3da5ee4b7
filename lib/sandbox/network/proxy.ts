import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { Agent } from 'node:http';
import type { LookupFunction, Socket } from 'node:net';
import { type PrepareRequestFunctionOpts, type PrepareRequestFunctionResult, RequestError, Server } from 'proxy-chain';
import { isSameSecret } from '../../secrets/compare.ts';
import type { Sandboxed } from '../sandbox.ts';
import { isOtherMachine, ownAddresses } from './addresses.ts';
import { authority, canonicalHost, isListed, type Target } from './hosts.ts';
import { upstreamFor } from './upstream.ts';

export interface Proxy {
  accept: (socket: Socket) => void;
  traffic: Sandboxed['traffic'];
  close: () => void;
}

const MAX_REPORTED = 1000;

/** The HTTP proxy of one sandbox. It listens nowhere: it serves the connections that it is handed. */
export function createProxy(allowed: Target[], open: boolean, userEnv: NodeJS.ProcessEnv, password?: string): Proxy {
  const [reached, refused] = [new Set<string>(), new Set<string>()];
  // Its own pool, so that no sandbox reuses a connection that another was allowed to make.
  const httpAgent = new Agent({ keepAlive: true });

  function record(list: Set<string>, target: Target): void {
    if (list.size < MAX_REPORTED) list.add(authority(target));
  }

  function refuse(target: Target): never {
    record(refused, target);
    const line = `sandbox: { network: ["${authority(target)}"] }`;
    throw new RequestError(
      `The sandbox may not reach ${authority(target)}. To allow it, in fleet.yaml: ${line}\n`,
      403,
    );
  }

  async function route(incoming: PrepareRequestFunctionOpts): Promise<PrepareRequestFunctionResult> {
    if (password && !isSameSecret(incoming.password ?? '', password)) return { requestAuthentication: true };
    const { request, port, isHttp } = incoming;
    const host = canonicalHost(incoming.hostname);
    if (!host) throw new RequestError('That is not a host name.\n', 400);
    const target = { host, port };
    // The connection must go to exactly the spelling that is checked.
    const url = isHttp && new URL(request.url ?? '');
    request.url = url ? `http://${authority(target)}${url.pathname}${url.search}` : authority(target);
    const upstreamProxyUrl = upstreamFor(target, isHttp ? 'http' : 'https', userEnv);
    const result: PrepareRequestFunctionResult = { upstreamProxyUrl, httpAgent };
    if (!isListed(allowed, target)) {
      if (!open || host.endsWith('.localhost')) refuse(target);
      const [addresses, own] = await Promise.all([lookup(host, { all: true }).catch(() => []), ownAddresses()]);
      if (!addresses.every(({ address }) => isOtherMachine(address, own))) refuse(target);
      // The user's proxy resolves the name for itself, and may know names that this machine does not.
      if (!upstreamProxyUrl) result.dnsLookup = answerWith(addresses, host) as typeof result.dnsLookup;
    }
    if (request.socket.destroyed) throw new RequestError('The client left.\n', 400);
    record(reached, target);
    return result;
  }

  const server = new Server({ authRealm: 'Fleet', prepareRequestFunction: route });
  return {
    // proxy-chain treats a connection without a remote address, as on a unix socket, as closed.
    accept: (socket) =>
      server.server.emit('connection', Object.defineProperty(socket, 'remoteAddress', { value: 'sandbox' })),
    traffic: () => ({ reached: [...reached], refused: [...refused] }),
    close: () => httpAgent.destroy(),
  };
}

/** Pins a name to the addresses that were checked, since a second lookup could give others. */
function answerWith(addresses: LookupAddress[], host: string): LookupFunction {
  const [first] = addresses;
  if (!first) throw new RequestError(`${host} has no address.\n`, 502);
  return (_name, options, answer) =>
    process.nextTick(() => (options.all ? answer(null, addresses) : answer(null, first.address, first.family)));
}
