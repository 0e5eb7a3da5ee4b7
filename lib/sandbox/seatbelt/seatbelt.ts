// The sandbox of macOS. It has no mounts: a program finds every folder where the host has it, and is refused the rest.
import { copyFileSync, existsSync, mkdtempSync, realpathSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { FleetError } from '../../errors.ts';
import { Memo } from '../../memo.ts';
import type { Environment } from '../../system/process.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { run } from '../../system/run.ts';
import { findCertificates } from '../certificates.ts';
import { hasJj } from '../folders.ts';
import { moveFoldersIn, realPlaces } from '../in-place.ts';
import { arrange, granted, isFolder, mask, type Mount, show } from '../mounts.ts';
import { hasNetwork } from '../network/gateway.ts';
import { startOrphanWatchdog } from '../none/orphans.ts';
import { requireIsolation } from '../probes.ts';
import type { Sandbox, Sandboxed, SandboxOptions, SandboxSpec } from '../sandbox.ts';
import { privatePaths, systemMounts } from '../system-mounts.ts';
import { baseEnvironment, findToolchains } from '../toolchains.ts';
import { withUndos } from '../undos.ts';
import { mergeVariables } from '../variables.ts';
import { didNotStart, launch } from './launch.ts';
import { openLocalProxy } from './local-proxy.ts';
import { portsInUse } from './ports.ts';
import { profileArguments } from './profile.ts';

/** Where Homebrew and MacPorts keep databases and their sockets. */
const SERVICE_DATA = ['/opt/homebrew/var', '/usr/local/var', '/opt/local/var'];
/** For programs that would ask the Keychain for their authorities, as Codex does. */
const SYSTEM_CERTIFICATES = { SSL_CERT_FILE: '/etc/ssl/cert.pem' };

const proofs = new Memo<void>();

/** Apple documents no rule of Seatbelt, so each process proves the isolation before it runs anything. */
export async function open({ userEnv, hidden }: SandboxOptions): Promise<Sandbox> {
  if (process.platform !== 'darwin') {
    throw new FleetError(
      'The seatbelt sandbox runs only on macOS.',
      'Take `kind` out of `sandbox` in fleet.yaml, or use a container: sandbox: { kind: container, image: NAME }',
    );
  }
  const toolchains = await findToolchains(userEnv, hidden);
  const certificates = findCertificates(userEnv);
  const always = arrange([...systemMounts(), ...(await developerTools()), ...toolchains.mounts]);
  // asdf and mise look for this file in the folders above the workspace.
  const versions = join(userEnv.HOME || homedir(), '.tool-versions');
  const secrets = [...privatePaths('/etc'), ...SERVICE_DATA, ...toolchains.masked];

  const start = (command: string[], spec: SandboxSpec): Promise<Sandboxed> =>
    withUndos(async (undos) => {
      if (!isFolder(spec.workspace)) throw didNotStart(`${spec.workspace} is not a folder`);
      const grants = granted(spec);
      const inserted = await moveFoldersIn(spec, undos);
      const { workspace, home, state } = realPlaces(spec);
      // Not under TMPDIR, which would leave little of the 103 bytes of a socket's path.
      const temporary = realpathSync(mkdtempSync('/tmp/fleet-'));
      undos.push(() => removeTree(temporary));
      const proxy = hasNetwork(spec.network) ? await openLocalProxy(spec.network, userEnv, temporary) : undefined;
      undos.push(() => proxy?.close());
      // For a program that kills the reaper, which is in the sandbox with it.
      const orphans = await startOrphanWatchdog();
      undos.push(() => orphans.killAll());

      const own: Mount[] = [
        { kind: spec.writable ? 'write' : 'read', path: workspace },
        ...[home, state, temporary, ...inserted].map((path): Mount => ({ kind: 'write', path })),
      ];
      const view = arrange([
        ...always,
        ...show(versions),
        ...secrets.flatMap(mask),
        ...(proxy ? certificates.paths.flatMap(show) : []),
        ...hidden.flatMap(mask),
        ...grants,
        ...own,
        ...(hasJj(spec) ? mask(join(workspace, '.jj')) : []),
      ]);
      const profile = profileArguments({
        ...{ view, workspace, systemTrust: !!spec.network.installs },
        sockets: [...grants, ...own].map(({ path }) => path),
        closed: (await portsInUse()).filter(({ protocol, port }) => protocol !== 'tcp' || !proxy?.ports.includes(port)),
      });
      const env = mergeVariables(
        baseEnvironment(toolchains, { workspace, home }),
        toolVariables(temporary),
        proxy && { ...SYSTEM_CERTIFICATES, ...certificates.env },
        spec.env,
        proxy?.env,
        orphans.env,
      );
      if (existsSync(join(tmpdir(), 'xcrun_db'))) copyFileSync(join(tmpdir(), 'xcrun_db'), join(temporary, 'xcrun_db'));
      const confine = ['/usr/bin/sandbox-exec', ...profile];
      const running = await launch(command, { confine, cwd: workspace, env, temporary });
      return { ...running, traffic: () => proxy?.traffic() ?? { reached: [], refused: [] } };
    });

  const sandbox = { inside: realPlaces, start };
  await proofs.get('seatbelt', () => requireIsolation(sandbox));
  return sandbox;
}

/** /usr/bin/git, cc and make only start the programs of Xcode or of its command line tools. */
async function developerTools(): Promise<Mount[]> {
  const { stdout } = await run('/usr/bin/xcode-select', ['--print-path'], { env: {}, allow: [2] });
  return show(stdout.trim().replace(/(\.app)\/Contents\/Developer$/, '$1'));
}

/** What tools need where /tmp is closed, the loopback is shared, and each workspace has another path. */
function toolVariables(temporary: string): Environment {
  return {
    TMPDIR: temporary,
    TMPPREFIX: join(temporary, 'zsh'),
    CLAUDE_CODE_TMPDIR: temporary,
    // A copy of the user's cache of where Xcode's programs are. A program that could write theirs would get out.
    xcrun_db: join(temporary, 'xcrun_db'),
    // Java would reach 127.0.0.1 by an IPv6 spelling that no rule can name.
    JAVA_TOOL_OPTIONS: `-Djava.io.tmpdir=${temporary} -Djava.net.preferIPv4Stack=true`,
    // These would name a project's venv after the workspace's path.
    POETRY_VIRTUALENVS_IN_PROJECT: 'true',
    PIPENV_VENV_IN_PROJECT: '1',
  };
}
