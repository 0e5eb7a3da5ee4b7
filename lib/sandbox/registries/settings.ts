import { homedir } from 'node:os';
import { cargoSettings } from './cargo.ts';
import { Collector, type RegistrySettings } from './collector.ts';
import { goSettings } from './go.ts';
import { npmSettings } from './npm.ts';
import { pythonSettings } from './python.ts';

/**
 * What `setup` needs to reach the user's package registries. Only settings known to be about downloading are taken:
 * the rest may hold other credentials, or paths and proxies that do not exist in a sandbox.
 */
export async function registrySettings(userEnv: NodeJS.ProcessEnv): Promise<RegistrySettings> {
  const collector = new Collector(userEnv, userEnv.HOME || homedir());
  for (const collect of [npmSettings, pythonSettings, cargoSettings, goSettings]) await collect(collector);
  await collector.copyNetrc();
  return collector.result();
}
