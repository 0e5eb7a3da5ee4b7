// A Podman store with one image, made without a registry. The image is a few links, and the engine's own settings mount
// this machine's /usr and Node, which is much quicker than copying them.
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { run } from '../../lib/system/run.ts';

export const IMAGE = 'localhost/fleet-test';

/** @returns The variables that point `podman` at the store. */
export async function podmanIn(folder, cleanups) {
  const prefix = dirname(dirname(process.execPath));
  const mounted = [...new Set(['/usr', '/etc/alternatives', '/etc/ssl/certs', prefix])].filter(existsSync);
  const env = {
    CONTAINERS_CONF: join(folder, 'containers.conf'),
    CONTAINERS_STORAGE_CONF: join(folder, 'storage.conf'),
  };
  const settings = [
    '[containers]',
    `volumes = ${JSON.stringify(mounted.map((path) => `${path}:${path}:ro`))}`,
    // Podman's defaults are above what a process may ask for when the tests themselves run in a container.
    'default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]',
    // A Podman that a test kills can leave its mount for /dev/shm behind, and then the store cannot be removed.
    'ipcns = "none"',
    ...['[engine]', 'runtime = "runc"', 'cgroup_manager = "cgroupfs"', 'events_logger = "none"'],
    `tmp_dir = "${folder}/tmp"`,
  ];
  writeFileSync(env.CONTAINERS_CONF, settings.join('\n'));
  const storage = ['[storage]', 'driver = "vfs"', `graphroot = "${folder}/store"`, `runroot = "${folder}/run"`];
  writeFileSync(env.CONTAINERS_STORAGE_CONF, storage.join('\n'));

  const tree = join(folder, 'tree');
  for (const name of ['usr', 'etc']) mkdirSync(join(tree, name), { recursive: true });
  for (const name of ['bin', 'sbin', 'lib', 'lib64']) symlinkSync(`usr/${name}`, join(tree, name));
  await run('tar', ['-C', tree, '-cf', `${tree}.tar`, '.']);
  const podman = (...args) => run('podman', args, { env: { ...process.env, ...env } });
  const variables = [`PATH=${prefix}/bin:/usr/bin`, 'FROM_IMAGE=yes'].flatMap((each) => ['--change', `ENV ${each}`]);
  await podman('import', '--quiet', ...variables, `${tree}.tar`, IMAGE);
  cleanups.unshift(() => podman('rm', '--all', '--force', '--time', '0'));
  return env;
}
