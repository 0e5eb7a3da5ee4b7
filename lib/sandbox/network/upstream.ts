import ipaddr from 'ipaddr.js';
import { isLoopback } from './addresses.ts';
import { authority, type Target } from './hosts.ts';

/** The URL of the user's own proxy for a target, if they have one and NO_PROXY does not exempt the target. */
export function upstreamFor(target: Target, scheme: 'http' | 'https', userEnv: NodeJS.ProcessEnv): string | undefined {
  const setting = (name: string): string | undefined => userEnv[name] || userEnv[name.toUpperCase()];
  const proxy = setting(`${scheme}_proxy`) || setting('all_proxy');
  const exemptions = (setting('no_proxy') ?? '').toLowerCase().split(/[\s,]+/);
  if (!proxy || isLoopback(target.host) || exemptions.some((entry) => exempts(entry, target))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

function exempts(entry: string, target: Target): boolean {
  if (entry === '*') return true;
  if (ipaddr.isValidCIDR(entry) && ipaddr.isValid(target.host)) {
    const [address, range] = [ipaddr.parse(target.host), ipaddr.parseCIDR(entry)];
    return address.kind() === range[0].kind() && address.match(range);
  }
  const domain = entry.replace(/^\*?\./, '');
  return [target.host, authority(target)].some((name) => name === domain || name.endsWith(`.${domain}`));
}
