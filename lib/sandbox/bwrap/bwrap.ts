import { homedir } from 'node:os';
import { join } from 'node:path';
import { FleetError } from '../../errors.ts';
import { shellWord } from '../../text/shell-quote.ts';
import { ensureTool } from '../../tools/ensure.ts';
import { findCertificates } from '../certificates.ts';
import { type Backing, hasJj, INSIDE, placeFolders } from '../folders.ts';
import { arrange, granted, isFolder, isWithin, mask, type Mount, show } from '../mounts.ts';
import { BRIDGE_SCRIPT, type Gateway, hasNetwork, openGateway } from '../network/gateway.ts';
import type { SandboxSpec, Layer, Sandbox, SandboxOptions, Sandboxed } from '../sandbox.ts';
import { privatePaths, systemMounts } from '../system-mounts.ts';
import { baseEnvironment, findToolchains } from '../toolchains.ts';
import { mergeVariables } from '../variables.ts';
import { launch, LaunchError } from './launch.ts';
import { backingOptions, backWithCopy, hasOverlays, layerBacker } from './overlays.ts';
import { startHint, WITHOUT_SANDBOX } from './start-hint.ts';

const NETWORK = '/fleet/network';
const PRIVATE = [
  ...['--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp', '--tmpfs', '/var/tmp'],
  // Root needs no capability to change the kernel's settings, and bwrap leaves them writable.
  ...['/proc/sys', '/proc/sysrq-trigger'].flatMap((path) => ['--ro-bind-try', path, path]),
];

export async function open({ userEnv, hidden }: SandboxOptions): Promise<Sandbox> {
  if (process.platform !== 'linux') {
    throw new FleetError(
      'The bwrap sandbox runs only on Linux.',
      `Use Docker or Podman, with an image that has your toolchains: sandbox: { kind: container, image: NAME }\n${WITHOUT_SANDBOX}`,
    );
  }
  const bwrap = await ensureTool('bwrap');
  const system = systemMounts();
  const bare = [...PRIVATE, ...arrange(system).flatMap(optionsFor)];
  const attempt = async (options: string[], script: string): Promise<boolean> =>
    (await (await launch(bwrap, [...bare, ...options], ['/bin/sh', '-c', script])).exit) === 0;
  const trial = attempt([], ':').catch(async (error: unknown) => {
    if (!(error instanceof LaunchError)) throw error;
    throw new FleetError(`The sandbox cannot start on this machine: ${error.message}`, await startHint(bwrap));
  });
  const [canOverlay, toolchains] = await Promise.all([hasOverlays(bwrap), findToolchains(userEnv, hidden), trial]);
  const back = canOverlay
    ? layerBacker((options, script) => attempt(options, script).catch(() => false))
    : backWithCopy;

  const home = userEnv.HOME || homedir();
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
    const env = mergeVariables(baseEnvironment(toolchains, INSIDE), online && certificates.env, spec.env, gateway?.env);
    const options = [
      ...PRIVATE,
      ...view.flatMap(optionsFor),
      ...folders,
      // asdf and mise look for this file in the folders above the workspace.
      ...['--ro-bind-try', join(home, '.tool-versions'), '/fleet/.tool-versions'],
      ...(gateway ? bridgeMounts(gateway) : []),
      ...['--remount-ro', '/', '--chdir', INSIDE.workspace],
      ...Object.entries(env).flatMap(([name, value]) => ['--setenv', name, value]),
    ];
    try {
      const running = await launch(bwrap, options, command, gateway && bridgeCommand(gateway));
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

function bridgeMounts({ sockets }: Gateway): string[] {
  const files = [['bridge.mjs', BRIDGE_SCRIPT] as const, ...sockets];
  return files.flatMap(([name, file]) => ['--ro-bind', file, `${NETWORK}/${name}`]);
}

/** Starts the bridge without the program's variables, such as NODE_OPTIONS, and succeeds once it listens. */
function bridgeCommand({ addresses }: Gateway): string {
  const bridge = `/usr/bin/env -i ${shellWord(process.execPath)} ${NETWORK}/bridge.mjs sockets ${addresses}`;
  // The substitution ends when the bridge closes its output.
  return `[ "$(${bridge} 6>&- &)" = listening ]`;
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

/** The options for the workspace, the home and the other folders of a spec. */
async function folderOptions(spec: SandboxSpec, back: (layer: Layer) => Promise<Backing>): Promise<string[]> {
  const jj = `${INSIDE.workspace}/.jj`;
  return [
    ...[spec.writable ? '--bind' : '--ro-bind', spec.workspace, INSIDE.workspace],
    ...(hasJj(spec) ? ['--tmpfs', jj, '--remount-ro', jj] : []),
    ...(await placeFolders(spec, back)).flatMap(({ at, backing }) => [...backingOptions(backing), at]),
  ];
}
