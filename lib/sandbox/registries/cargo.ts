import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'smol-toml';
import { type Collector, isTable, pickKeys, type Table } from './collector.ts';

export async function cargoSettings(collector: Collector): Promise<void> {
  const folder = collector.userEnv.CARGO_HOME || join(collector.home, '.cargo');
  // Cargo prefers the old name, without the extension.
  const read = (name: string): Promise<Table> =>
    collector.readTable(join(folder, existsSync(join(folder, name)) ? name : `${name}.toml`), parse);

  const config = await read('config');
  const settings = pickKeys(config, /^(registries|source|net)$/);
  // The token of the default registry is not passed on: it serves only to publish.
  if (isTable(config.registry)) settings.registry = pickKeys(config.registry, /^global-credential-providers$/);
  if (isTable(config.http)) {
    const http = pickKeys(config.http, /^(cainfo|check-revoke|multiplexing|timeout)$/);
    if (typeof http.cainfo === 'string') http.cainfo = await collector.copyCertificates(http.cainfo, 'cargo');
    settings.http = http;
  }
  collector.setFile('.cargo/config.toml', stringify(settings), settings);

  const credentials = pickKeys(await read('credentials'), /^registries$/);
  collector.setFile('.cargo/credentials.toml', stringify(credentials), credentials);
  collector.copyVariables(/^CARGO_(REGISTRIES_\w+|REGISTRY_GLOBAL_CREDENTIAL_PROVIDERS|NET_\w+)$/);
}
