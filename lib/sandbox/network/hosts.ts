// The `host[:port]` entries of an allow-list.
import { isIPv6 } from 'node:net';
import { FleetError } from '../../errors.ts';
import { isLoopback } from './addresses.ts';

/** `host` is in its one canonical spelling; an IPv6 address has no brackets. */
export interface Target {
  host: string;
  port: number;
}

export const authority = ({ host, port }: Target): string => `${isIPv6(host) ? `[${host}]` : host}:${port}`;

/** Normalizes case, accents, a final dot and the many spellings of an address. Undefined if it is not a host. */
export function canonicalHost(host: string): string | undefined {
  if (!URL.canParse(`http://${host}`)) return undefined;
  const name = new URL(`http://${host}`).hostname.replace(/^\[|[\].]$/g, '');
  return /^[\w.:-]{1,253}$/.test(name) ? name : undefined;
}

/** The targets that an entry allows, or none if it is malformed. Their host may begin with `*.`. */
export function targetsOf(entry: string): Target[] {
  const text = isIPv6(entry.trim()) ? `[${entry.trim()}]` : entry.trim();
  const [, wildcard = '', name = '', port] = /^(\*\.(?!\[))?(\[.+\]|[^\s:/@*?#\\]+)(?::(\d+))?$/.exec(text) ?? [];
  const host = canonicalHost(name);
  if (!host || host.split('.').includes('')) return [];
  const ports = port === undefined ? [80, 443] : [Number(port)].filter((number) => number >= 1 && number <= 65535);
  return ports.map((number) => ({ host: wildcard + host, port: number }));
}

/** Like `targetsOf`, but throws for an entry that a sandbox cannot serve. */
export function parseEntry(entry: string): Target[] {
  const targets = targetsOf(entry);
  if (targets.length === 0) {
    throw new FleetError(
      `The network entry "${entry}" is not a host or a host:port.`,
      'Write entries like these in fleet.yaml: network: [example.com, "*.example.com:8443", 127.0.0.1:5432]',
    );
  }
  if (targets.some(({ host, port }) => isLoopback(host) && port < 1024)) {
    throw new FleetError(
      `The network entry "${entry}" needs a port of 1024 or more: nothing in a sandbox may listen on a lower one.`,
      'Name the local port in fleet.yaml, such as: network: [127.0.0.1:5432]',
    );
  }
  return targets;
}

export function isListed(allowed: Target[], target: Target): boolean {
  return allowed.some(
    ({ host, port }) =>
      port === target.port && (host.startsWith('*.') ? target.host.endsWith(host.slice(1)) : host === target.host),
  );
}
