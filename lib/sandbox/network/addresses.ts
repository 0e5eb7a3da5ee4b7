import { readFile } from 'node:fs/promises';
import { networkInterfaces } from 'node:os';
import ipaddr from 'ipaddr.js';

const NEVER = ['unspecified', 'loopback', 'linkLocal', 'multicast', 'broadcast'];
/** Cloud metadata services that lie outside the link-local ranges. */
const METADATA = ['100.100.100.200', 'fd00:ec2::254', 'fd20:ce::254'];

/** Whether an open network allows an address: it is not among this machine's `own`, and not link-local. */
export function isOtherMachine(address: string, own: string[]): boolean {
  if (!ipaddr.isValid(address)) return false;
  const target = plain(address);
  return (
    !NEVER.includes(target.range()) && ![...own, ...METADATA].some((it) => plain(it).toString() === target.toString())
  );
}

/** Without a zone, and as IPv4 if it is only an IPv6 spelling of that. */
function plain(address: string): ipaddr.IPv4 | ipaddr.IPv6 {
  const parsed = ipaddr.process(address.replace(/%.*/, ''));
  return parsed.range() === 'rfc6052' ? ipaddr.fromByteArray(parsed.toByteArray().slice(12)) : parsed;
}

export function isLoopback(host: string): boolean {
  return host === 'localhost' || (ipaddr.isValid(host) && ipaddr.parse(host).range() === 'loopback');
}

/** Node leaves out interfaces that have no carrier, such as an idle docker0; the kernel's tables have them. */
export async function ownAddresses(): Promise<string[]> {
  const table = (name: string): Promise<string> => readFile(`/proc/net/${name}`, 'utf8').catch(() => '');
  const [v4, v6] = await Promise.all([table('fib_trie'), table('if_inet6')]);
  return [
    ...Object.values(networkInterfaces()).flatMap((entries = []) => entries.map(({ address }) => address)),
    ...(v4.match(/[\d.]+(?=\n\s+(?:\/.*\n\s+)*?\/32 host LOCAL)/g) ?? []),
    ...(v6.match(/^[\da-f]{32}/gm) ?? []).map((hex) => hex.replace(/.{4}(?!$)/g, '$&:')),
  ];
}
