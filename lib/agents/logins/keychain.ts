// The logins that programs keep in the macOS Keychain. Fleet only ever reads them, on the host.
import { existsSync } from 'node:fs';
import { FleetError, messageOf } from '../../errors.ts';
import { run } from '../../system/run.ts';

export interface KeychainItem {
  service: string;
  account: string;
}

/** Long enough to answer the dialog in which macOS asks whether the item may be read. */
const TIMEOUT = 60_000;
const NOT_FOUND = 44;

export const keychainSource = ({ service }: KeychainItem): string => `the Keychain item "${service}"`;

/**
 * Undefined if there is no such item, or no Keychain.
 * @param fallback The file that the program uses instead while the Keychain is locked, as it is over SSH.
 */
export async function readKeychain(
  item: KeychainItem,
  userEnv: NodeJS.ProcessEnv,
  fallback?: string,
): Promise<string | undefined> {
  if (process.platform !== 'darwin') return undefined;
  const args = ['find-generic-password', '-a', item.account, '-s', item.service, '-w'];
  const env = { ...userEnv, PATH: userEnv.PATH ?? '/usr/bin' };
  try {
    const text = (await run('security', args, { env, timeout: TIMEOUT, allow: [NOT_FOUND] })).stdout.trim();
    // It prints an item as hex if any of its bytes is not printable ASCII.
    return (/^7b(?:[\da-f]{2})+$/.test(text) ? Buffer.from(text, 'hex').toString() : text) || undefined;
  } catch (error) {
    if (fallback && existsSync(fallback)) return undefined;
    throw new FleetError(
      `Cannot read ${keychainSource(item)}: ${messageOf(error)}`,
      'If macOS asks whether it may be read, choose Always Allow. If the Keychain is locked: security unlock-keychain',
    );
  }
}
