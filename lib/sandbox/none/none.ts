// No isolation: the program can reach whatever the user can, and can write even a read-only workspace.
import { existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { codeOf } from '../../errors.ts';
import { start } from '../../system/process.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { findCertificates } from '../certificates.ts';
import { copyFolder, copyLayer, copyOf } from '../copy-layer.ts';
import { type Insert, insertsOf, isObstructed } from '../inserts.ts';
import { granted } from '../mounts.ts';
import { hasNetwork } from '../network/gateway.ts';
import type { SandboxSpec, Sandbox, SandboxOptions, Sandboxed } from '../sandbox.ts';
import { baseEnvironment, findToolchains } from '../toolchains.ts';
import { pickLike } from '../variables.ts';
import { startOrphanWatchdog } from './orphans.ts';

export async function open({ userEnv, hidden }: SandboxOptions): Promise<Sandbox> {
  const toolchains = await findToolchains(userEnv, hidden);
  const forNetwork = { ...findCertificates(userEnv).env, ...pickLike(userEnv, /^(https?|all|no)_proxy$/i) };

  async function startIn(command: string[], spec: SandboxSpec): Promise<Sandboxed> {
    // Nothing is mounted, but a path that another sandbox would refuse is refused here too.
    granted(spec);
    const { home, state } = inside(spec);
    if (typeof spec.home !== 'string') await copyLayer(spec.home);
    await Promise.all([home, state].map((folder) => mkdir(folder, { recursive: true })));
    const env = {
      ...baseEnvironment(toolchains, inside(spec)),
      ...(hasNetwork(spec.network) && forNetwork),
      ...spec.env,
    };
    const undos: (() => Promise<void>)[] = [];
    const orphans = await startOrphanWatchdog();
    const cleanUp = async (): Promise<void> => {
      await orphans.killAll();
      for (const undo of undos.toReversed()) await undo();
    };
    try {
      for (const insert of insertsOf(spec)) {
        if (!isObstructed(spec.workspace, insert.at)) undos.push(await moveIn(insert, spec.workspace));
      }
      const running = start(command, { cwd: spec.workspace, env: { ...env, ...orphans.env } });
      return { ...running, exit: running.exit.finally(cleanUp), traffic: () => ({ reached: [], refused: [] }) };
    } catch (error) {
      await cleanUp();
      throw error;
    }
  }

  return { inside, start: startIn };
}

function inside({ workspace, home: given, state }: SandboxSpec): ReturnType<Sandbox['inside']> {
  const home = typeof given === 'string' ? given : copyOf(given);
  return { workspace, home, state: state ?? home };
}

/**
 * Moves a folder into the workspace, and returns a function that moves it back. A symlink would not do: ignore rules
 * such as `target/` miss it, and relative links inside the folder would break.
 */
async function moveIn(insert: Insert, workspace: string): Promise<() => Promise<void>> {
  const folder = insert.kind === 'layer' ? await copyLayer(insert.layer) : insert.folder;
  const [place, covered] = [join(workspace, insert.at), `${folder}.covered`];
  await mkdir(folder, { recursive: true });
  await move(place, covered);
  await move(folder, place);
  // After a crash a layer is copied again, and a cache is empty.
  if (insert.kind === 'cache') await mkdir(folder, { recursive: true });
  return async () => {
    if (isObstructed(workspace, insert.at)) return removeTree(covered);
    await move(place, folder);
    await move(covered, place);
    await mkdir(folder, { recursive: true });
  };
}

/** Replaces `to` with `from`, if there is one. */
async function move(from: string, to: string): Promise<void> {
  if (!existsSync(from)) return;
  await removeTree(to);
  await mkdir(dirname(to), { recursive: true });
  await rename(from, to).catch(async (error: unknown) => {
    if (codeOf(error) !== 'EXDEV') throw error;
    await copyFolder(from, to);
    await removeTree(from);
  });
}
