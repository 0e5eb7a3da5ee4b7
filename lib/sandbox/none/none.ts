// No isolation: the program can reach whatever the user can, and can write even a read-only workspace.
import { start } from '../../system/process.ts';
import { findCertificates } from '../certificates.ts';
import { moveFoldersIn, realPlaces } from '../in-place.ts';
import { granted } from '../mounts.ts';
import { hasNetwork } from '../network/gateway.ts';
import type { SandboxSpec, Sandbox, SandboxOptions, Sandboxed } from '../sandbox.ts';
import { baseEnvironment, findToolchains } from '../toolchains.ts';
import { withUndos } from '../undos.ts';
import { pickLike } from '../variables.ts';
import { startOrphanWatchdog } from './orphans.ts';

export async function open({ userEnv, hidden }: SandboxOptions): Promise<Sandbox> {
  const toolchains = await findToolchains(userEnv, hidden);
  const forNetwork = { ...findCertificates(userEnv).env, ...pickLike(userEnv, /^(https?|all|no)_proxy$/i) };

  const startIn = (command: string[], spec: SandboxSpec): Promise<Sandboxed> =>
    withUndos(async (undos) => {
      // Nothing is mounted, but a path that another sandbox would refuse is refused here too.
      granted(spec);
      await moveFoldersIn(spec, undos);
      const orphans = await startOrphanWatchdog();
      undos.push(() => orphans.killAll());
      const env = {
        ...baseEnvironment(toolchains, realPlaces(spec)),
        ...(hasNetwork(spec.network) && forNetwork),
        ...spec.env,
        ...orphans.env,
      };
      return { ...start(command, { cwd: spec.workspace, env }), traffic: () => ({ reached: [], refused: [] }) };
    });

  return { inside: realPlaces, start: startIn };
}
