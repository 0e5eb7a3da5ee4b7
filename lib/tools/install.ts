// A conda prefix has its own path written into it, so it cannot be moved into place. Each install therefore gets a
// folder of its own, and the pinned name is a link that is set, in one step, once the program there has been run.
import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readlink, rename, rm, symlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { lock } from 'proper-lockfile';
import { codeOf, messageOf } from '../errors.ts';
import { poll } from '../system/poll.ts';
import { findProcess } from '../system/process-table.ts';
import { condaSource } from './conda.ts';
import { findCached, pinnedFolder, probe, programIn, toolsFolder } from './find.ts';
import { PINS, type Tool } from './pins.ts';
import { releaseSource } from './release.ts';
import type { ProgressListener, ToolSource } from './source.ts';

/** How long the lock of an installer that was killed holds up the next one. */
const STALE_LOCK_MS = 5000;

/** Puts the pinned version into the cache. The error's message has a line for each source that failed. */
export async function install(tool: Tool, env: NodeJS.ProcessEnv, progress: ProgressListener): Promise<string> {
  if (tool === 'bwrap' && process.platform !== 'linux') throw new Error('it runs only on Linux');
  const sources = [await condaSource(tool, env), releaseSource(tool, env)].filter((source) => source !== undefined);
  if (sources.length === 0) throw new Error('there is no download of it for this machine');

  const folder = toolsFolder(env);
  await mkdir(folder, { recursive: true });
  const unlock = await lockFolder(folder, progress);
  try {
    const cached = await findCached(tool, env);
    if (cached) return cached;
    await removeAbandoned(pinnedFolder(tool, env));
    const failures: string[] = [];
    for (const source of sources) {
      progress(`Installing ${tool} ${PINS[tool].version} from ${source.name} into ${folder}`);
      try {
        return await installFrom(source, tool, env, progress);
      } catch (error) {
        failures.push(`from ${source.name}: ${messageOf(error)}`);
      }
    }
    throw new Error(failures.join('\n'));
  } finally {
    await unlock?.().catch(() => undefined);
  }
}

/** Installers take turns, so that ten of them download once. Losing the lock only costs a second download. */
function lockFolder(folder: string, progress: ProgressListener): Promise<(() => Promise<void>) | undefined> {
  const options = { lockfilePath: join(folder, 'install.lock'), stale: STALE_LOCK_MS, onCompromised: () => undefined };
  let refusals = 0;
  return poll(() =>
    lock(folder, options).catch((error: unknown) => {
      if (codeOf(error) !== 'ELOCKED') throw error;
      if (refusals++ === 0) progress(`Waiting for another install in ${folder}`);
      return undefined;
    }),
  );
}

async function installFrom(
  source: ToolSource,
  tool: Tool,
  env: NodeJS.ProcessEnv,
  progress: ProgressListener,
): Promise<string> {
  const pinned = pinnedFolder(tool, env);
  const prefix = `${pinned}_${process.pid}_${randomUUID().slice(0, 8)}`;
  try {
    await source.install(prefix, progress);
    if (!PINS[tool].accepts(await probe(tool, programIn(prefix, tool), env))) {
      throw new Error(`what it gave does not run here, or is not ${PINS[tool].wanted}`);
    }
    await symlink(basename(prefix), join(prefix, 'link'));
    await rename(join(prefix, 'link'), pinned);
    return programIn(pinned, tool);
  } catch (error) {
    await rm(prefix, { recursive: true, force: true });
    throw error;
  }
}

/** Removes what killed installers left. The link is read last, because a living installer may still set it. */
async function removeAbandoned(pinned: string): Promise<void> {
  for (const name of await readdir(dirname(pinned))) {
    const [owner, pid] = name.split('_');
    if (owner !== basename(pinned) || !pid || (await findProcess(Number(pid)))) continue;
    if (name === (await readlink(pinned).catch(() => undefined))) continue;
    await rm(join(dirname(pinned), name), { recursive: true, force: true });
  }
}
