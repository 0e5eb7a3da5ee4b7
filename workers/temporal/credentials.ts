// The secret of a root's embedded server: one self-signed certificate with its key, which both ends of a connection
// present and trust. So another account can neither be a client, nor pose as the server on its port.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TLSConfig } from '@temporalio/client';
import { stringify } from 'smol-toml';
import writeFileAtomic from 'write-file-atomic';

const NAME = 'localhost';

export async function ensureCertificate(folder: string): Promise<{ file: string; pem: string }> {
  const file = join(folder, 'client.pem');
  if (!existsSync(file)) {
    const { generate } = await import('selfsigned');
    const made = await generate([{ name: 'commonName', value: NAME }], {
      keyType: 'ec',
      algorithm: 'sha256',
      // Neither a root's age nor a wrong clock may lock its owner out.
      notBeforeDate: new Date(0),
      notAfterDate: new Date('9999-01-01'),
    });
    await writeFileAtomic(file, `${made.cert.trim()}\n${made.private.trim()}\n`, { mode: 0o600 });
  }
  return { file, pem: readFileSync(file, 'utf8') };
}

export function clientTls(certificateFile: string): TLSConfig {
  const pem = readFileSync(certificateFile);
  return { clientCertPair: { crt: pem, key: pem }, serverRootCACertificate: pem, serverNameOverride: NAME };
}

/** Writes the settings with which Temporal's own command reaches the server. @returns Their file. */
export function writeClientConfig(
  folder: string,
  { address, namespace, certificateFile: pem }: Record<'address' | 'namespace' | 'certificateFile', string>,
): string {
  const file = join(folder, 'client.toml');
  const tls = { client_cert_path: pem, client_key_path: pem, server_ca_cert_path: pem, server_name: NAME };
  writeFileSync(file, stringify({ profile: { default: { address, namespace, tls } } }), { mode: 0o600 });
  return file;
}
