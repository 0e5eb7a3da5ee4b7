// What the config lets sandboxed programs see, and which of it must never be written down.
import { readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { secretsInFile, secretValues } from '../../lib/core/credentials.ts';
import type { Environment } from '../../lib/host/process.ts';
import type { Box } from '../../lib/host/sandbox/sandbox.ts';
import type { Work } from './host.ts';

export interface Grants extends Pick<Box, 'read' | 'write' | 'env'> {
  hosts: string[];
  secrets: string[];
}

const SETTINGS_FILE_BYTES = 256 * 1024;

export function grantsOf(
  { host, site, checkout, config }: Work,
  own: { env: string[]; network: string[] } = { env: [], network: [] },
): Grants {
  const { sandbox } = config;
  const absolute = (path: string): string => resolve(checkout, path.replace(/^~(?=\/|$)/, host.userEnv.HOME ?? '~'));
  const env: Environment = {};
  for (const name of [...sandbox.env, ...own.env]) {
    const value = host.userEnv[name];
    if (value !== undefined) env[name] = value;
  }
  const copied = sandbox.copy.map((path) => join(checkout, path)).filter(isSettingsFile);
  return {
    // The workspace's git view borrows these objects.
    read: [...sandbox.read.map(absolute), join(site.repository.gitDir, 'objects')],
    write: sandbox.write.map(absolute),
    env,
    hosts: [...sandbox.network, ...own.network],
    secrets: [...secretValues(env), ...copied.flatMap((path) => secretsInFile(readFileSync(path, 'utf8')))],
  };
}

function isSettingsFile(path: string): boolean {
  const found = statSync(path, { throwIfNoEntry: false });
  return !!found?.isFile() && found.size <= SETTINGS_FILE_BYTES;
}

export function refusedHostsNote(refused: string[]): string {
  if (refused.length === 0) return '';
  const entries = refused.map((entry) => JSON.stringify(entry)).join(', ');
  return `The sandbox refused ${refused.join(', ')}. This line in fleet.yaml would allow it: sandbox: { network: [${entries}] }`;
}
