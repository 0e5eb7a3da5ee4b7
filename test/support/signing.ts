import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Makes a new key that the project's git trusts. @returns Its path. */
export function trustNewKey(project) {
  const [key, signers] = [join(project.folder, 'key'), join(project.folder, 'signers')];
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  writeFileSync(signers, `* ${readFileSync(`${key}.pub`, 'utf8')}`);
  project.git('config', 'gpg.ssh.allowedSignersFile', signers);
  return key;
}

export function signWithSsh(project) {
  const settings = { 'gpg.format': 'ssh', 'user.signingKey': trustNewKey(project), 'commit.gpgSign': 'true' };
  for (const setting of Object.entries(settings)) project.git('config', ...setting);
}
