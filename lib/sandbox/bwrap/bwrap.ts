import { homedir } from 'node:os';
import { join } from 'node:path';
import { FleetError } from '../../errors.ts';
import { findCertificates } from '../certificates.ts';
import { hasJj, INSIDE, placeFolders } from '../folders.ts';
import { launch, LaunchError } from '../launch.ts';
import { hasNetwork, openGateway } from '../network/gateway.ts';
import { type Backing, layerBacker } from './overlays.ts';
import type { SandboxSpec, Layer, Sandbox, SandboxOptions, Sandboxed } from '../sandbox.ts';
import { privatePaths, systemMounts } from './system-mounts.ts';
import { baseEnvironment, findToolchains } from '../toolchains.ts';
import { arrange, granted, isFolder, isWithin, mask, type Mount, show } from '../mounts.ts';

const PRIVATE = [
  ...['--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp', '--tmpfs', '/var/tmp'],
  // Root needs no capability to change the kernel's settings, and bwrap leaves them writable.
  ...['/proc/sys', '/proc/sysrq-trigger'].flatMap((path) => ['--ro-bind-try', path, path]),
];

/** Throws a `LaunchError` if bwrap cannot start on this machine. */
export async function openBwrap(bwrap: string, { userEnv, hidden }: SandboxOptions): Promise<Sandbox> {
  const system = systemMounts();
  const bare = [...PRIVATE, ...arrange(system).flatMap(optionsFor)];
  const attempt = async (options: string[], script: string): Promise<boolean> =>
    (await (await launch(bwrap, [...bare, ...options], ['/bin/sh', '-c', script])).exit) === 0;
  await attempt([], ':');
  const back = layerBacker((options, script) => attempt(options, script).catch(() => false));

  const home = userEnv.HOME || homedir();
  const toolchains = await findToolchains(userEnv, hidden);
  const certificates = findCertificates(userEnv);
  // A home under a system folder, such as /usr/home/me, is no part of the system.
  const homeMask = mask(home).filter(({ path }) => system.some((shown) => path.startsWith(`${shown.path}/`)));
  const always = arrange([...homeMask, ...system, ...toolchains.mounts]);
  const secrets = [...privatePaths('/etc'), ...toolchains.masked];

  async function start(command: string[], spec: SandboxSpec): Promise<Sandboxed> {
    const online = hasNetwork(spec.network);
    const forNetwork = online ? [...certificates.paths, process.execPath].flatMap(show) : [];
    const view = arrange([
      ...always,
      ...secrets.flatMap(mask),
      ...forNetwork,
      ...hidden.flatMap(mask),
      ...granted(spec),
    ]);
    const folders = await folderOptions(spec, back);
    const gateway = online ? await openGateway(spec.network, userEnv) : undefined;
    const env = {
      ...baseEnvironment(toolchains, INSIDE),
      ...(online && certificates.env),
      ...spec.env,
      ...gateway?.env,
    };
    const options = [
      ...PRIVATE,
      ...view.flatMap(optionsFor),
      ...folders,
      // asdf and mise look for this file in the folders above the workspace.
      ...['--ro-bind-try', join(home, '.tool-versions'), '/fleet/.tool-versions'],
      ...Object.entries(gateway?.files ?? {}).flatMap(([inside, file]) => ['--ro-bind', file, inside]),
      ...['--remount-ro', '/', '--chdir', INSIDE.workspace],
      ...Object.entries(env).flatMap(([name, value]) => ['--setenv', name, value]),
    ];
    try {
      const running = await launch(bwrap, options, command, gateway?.bridge);
      const exit = running.exit.finally(() => gateway?.close());
      return { ...running, exit, traffic: () => gateway?.traffic() ?? { reached: [], refused: [] } };
    } catch (error) {
      gateway?.close();
      if (!(error instanceof LaunchError)) throw error;
      throw new FleetError(`The sandbox did not start: ${error.message}`, 'To check this machine, run: fleet doctor');
    } finally {
      gateway?.unlink();
    }
  }

  return { inside: () => INSIDE, start };
}

function optionsFor(mount: Mount): string[] {
  const { path } = mount;
  switch (mount.kind) {
    case 'read':
      return ['--ro-bind', path, path];
    case 'write':
      return [isWithin(path, '/dev') ? '--dev-bind' : '--bind', path, path];
    case 'link':
      return ['--symlink', mount.target, path];
    case 'mask':
      // A device under a plain bind cannot be opened; under this one it reads as an empty file.
      return isFolder(path) ? ['--tmpfs', path] : ['--dev-bind', '/dev/null', path];
  }
}

/** The options for the box's own folders. */
async function folderOptions(spec: SandboxSpec, back: (layer: Layer) => Promise<Backing>): Promise<string[]> {
  const jj = `${INSIDE.workspace}/.jj`;
  return [
    ...[spec.writable ? '--bind' : '--ro-bind', spec.workspace, INSIDE.workspace],
    ...(hasJj(spec) ? ['--tmpfs', jj, '--remount-ro', jj] : []),
    ...(await placeFolders(spec, back)).flatMap(({ at, backing }) => [...backing.options, at]),
  ];
}
