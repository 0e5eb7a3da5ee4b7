import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAddress } from '../../lib/forges/address.ts';
import { openForge } from '../../lib/forges/registry.ts';
import { NEW, repositoryOn, useForge } from './opened.ts';

const [hub, lab] = [useForge('github'), useForge('gitlab')];
const TOKENS = { GH_TOKEN: 'dummy', GH_ENTERPRISE_TOKEN: 'dummy', GITLAB_TOKEN: 'dummy' };

test("with both clients' logins and tokens, each server gets its own client, and a third gets none", async () => {
  const env = {
    ...TOKENS,
    GH_CONFIG_DIR: hub.server.env.GH_CONFIG_DIR,
    GLAB_CONFIG_DIR: lab.server.env.GLAB_CONFIG_DIR,
  };
  for (const { server } of [hub, lab]) {
    server.open(NEW);
    expect((await (await openForge(repositoryOn(server, { env }))).read(1)).url).toContain(server.host);
  }
  await expect(
    openForge(repositoryOn(hub.server, { env, address: 'https://third.localhost/a/b' })),
  ).rejects.toMatchObject({
    hint: expect.stringContaining('glab auth login --hostname third.localhost'),
  });
});

test('a server that a variable names needs no stored login, and a missing client is named', async () => {
  const env = { GITLAB_HOST: 'https://third.localhost', PATH: join(lab.server.folder, 'empty') };
  const forge = await openForge(repositoryOn(lab.server, { env, address: 'https://third.localhost/a/b' }));
  await expect(forge.read(1)).rejects.toThrow("GitLab's command, glab, which is not on PATH");
});

test('a name from the SSH settings stands for its host', async () => {
  const { folder, host, env } = hub.server;
  // ssh does not look for its settings in $HOME.
  const ssh = execFileSync('sh', ['-c', 'command -v ssh'], { encoding: 'utf8' }).trim();
  mkdirSync(join(folder, 'bin'));
  writeFileSync(join(folder, 'bin/ssh'), `#!/bin/sh\nexec ${ssh} -F ${folder}/ssh_config "$@"\n`, { mode: 0o755 });
  writeFileSync(join(folder, 'ssh_config'), `Host work\n  HostName ${host}\n`);
  hub.server.open(NEW);
  const aliased = { address: 'git@work:shop/till.git', env: { PATH: `${folder}/bin:${env.PATH}` } };
  expect((await (await openForge(repositoryOn(hub.server, aliased))).read(1)).number).toBe(1);
});

test.each([
  ['https://GitHub.com/a/b.git/', 'github.com a/b'],
  ['ssh://git@ssh.github.com:443/a/b.git', 'github.com a/b'],
  ['git@gitlab.com:group/sub/b.js.git', 'gitlab.com group/sub/b.js'],
  ['https://me@git.example:8443/a/b', 'git.example a/b'],
  ['/srv/a:b.git', undefined],
  ['file:///srv/b.git', undefined],
  ['-oProxyCommand=x:a/b', undefined],
])('%s is at %s', (address, expected) => {
  const location = parseAddress(address);
  expect(location && `${location.host} ${location.project}`).toBe(expected);
});
