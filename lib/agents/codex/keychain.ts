import { realpath } from 'node:fs/promises';
import { dirname } from 'node:path';
import { sha256 } from '../../root/blobs.ts';
import { keychainSource, readKeychain } from '../logins/keychain.ts';

/**
 * What Codex keeps in the Keychain in place of `file`, its `auth.json`. The account is named for that file's folder.
 * @param store Its `cli_auth_credentials_store`.
 */
export async function loginInKeychain(
  store: string | undefined,
  file: string,
  env: NodeJS.ProcessEnv,
): Promise<{ source: string; text: string } | undefined> {
  if (store !== 'keyring' && store !== 'auto') return undefined;
  const folder = await realpath(dirname(file)).catch(() => dirname(file));
  const item = { service: 'Codex Auth', account: `cli|${sha256(folder).slice(0, 16)}` };
  const text = await readKeychain(item, env, store === 'auto' ? file : undefined);
  return text ? { source: keychainSource(item), text } : undefined;
}
