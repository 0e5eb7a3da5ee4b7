// Where a git remote is: on which host, and under which path.
import { run } from '../system/run.ts';
import type { ForgeRepository } from './forge.ts';

export interface RemoteLocation {
  host: string;
  /** Such as `owner/name`, or `group/subgroup/name`. */
  project: string;
  isSsh: boolean;
}

const URL_FORM = /^(?<scheme>[a-z+]+):\/\/(?:[^/]*@)?(?<host>\w[\w.-]*)(?::\d*)?\/(?<path>.+)$/i;
const SCP_FORM = /^(?:[^/@]+@)?(?<host>\w[\w.-]*):(?!\/\/)(?<path>.+)$/;

/** Other names of the public forges, such as those for SSH on port 443. */
const OTHER_NAME = /^(?:www|ssh|altssh)\.(?=git(?:hub|lab)\.com$)/;

const forgeHost = (host: string): string => host.toLowerCase().replace(OTHER_NAME, '');

/** Undefined for a folder on this machine. */
export function parseAddress(address: string): RemoteLocation | undefined {
  const { scheme = 'ssh', host, path } = (URL_FORM.exec(address) ?? SCP_FORM.exec(address))?.groups ?? {};
  if (!host || !path) return undefined;
  return { host: forgeHost(host), project: path.replace(/^\/|(?:\.git)?\/?$/g, ''), isSsh: scheme.includes('ssh') };
}

/** The repository under the host that its name stands for in the user's SSH settings, if that is another. */
export async function behindSshAlias(repository: ForgeRepository): Promise<ForgeRepository | undefined> {
  const location = parseAddress(repository.address);
  if (!location?.isSsh) return undefined;
  // With -G, ssh prints its settings and connects to nothing.
  const { stdout } = await run('ssh', ['-G', '--', location.host], { env: repository.env, allow: [255] });
  const host = /^hostname (\S+)/m.exec(stdout)?.[1];
  return host && host !== location.host ? { ...repository, address: `ssh://${host}/${location.project}` } : undefined;
}
