// What the config lets sandboxed programs see, and which of it must never be written down.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Settings } from '../domain/policy.ts';
import { secretsInFile, secretValues } from '../secrets/detection.ts';
import type { Environment } from '../system/process.ts';
import type { SandboxSpec } from './sandbox.ts';

export interface GrantContext extends Settings {
  /** Where the user's keys and toolchains are found. It throws if a pinned value is not known. */
  userEnv(): NodeJS.ProcessEnv;
  resources: { repository: { objectFolders(): string[] } };
}

export interface Grants extends Pick<SandboxSpec, 'read' | 'write' | 'env'> {
  hosts: string[];
  secrets: string[];
}

const SETTINGS_FILE_BYTES = 256 * 1024;
const SETTINGS_FOLDER_FILES = 100;

export function grantsOf(context: GrantContext, own?: { env: string[]; network: string[] }): Grants {
  const grants = configuredGrants(context, context.userEnv(), own);
  // The workspace's git view borrows these objects.
  return { ...grants, read: [...grants.read, ...context.resources.repository.objectFolders()] };
}

export function configuredGrants(
  { checkout, config }: Settings,
  userEnv: NodeJS.ProcessEnv,
  own: { env: string[]; network: string[] } = { env: [], network: [] },
): Grants {
  const { sandbox } = config;
  const absolute = (path: string): string => resolve(checkout, path.replace(/^~(?=\/|$)/, userEnv.HOME ?? '~'));
  const env: Environment = {};
  for (const name of [...sandbox.env, ...own.env]) {
    const value = userEnv[name];
    if (value !== undefined) env[name] = value;
  }
  const copied = sandbox.copy.flatMap((path) => filesAt(join(checkout, path))).filter(isSettingsFile);
  return {
    read: sandbox.read.map(absolute),
    write: sandbox.write.map(absolute),
    env,
    hosts: [...sandbox.network, ...own.network],
    secrets: [...secretValues(env), ...copied.flatMap((path) => secretsInFile(readFileSync(path, 'utf8')))],
  };
}

/** A folder of keys is small. A large one holds fixtures, and is not read before every command. */
function filesAt(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const names = readdirSync(path, { recursive: true, encoding: 'utf8' });
  return names.length > SETTINGS_FOLDER_FILES ? [] : names.map((name) => join(path, name));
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
