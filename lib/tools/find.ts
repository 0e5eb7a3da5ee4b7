import { access, constants, realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join } from 'node:path';
import { run } from '../system/run.ts';
import { PINS, type Tool } from './pins.ts';

const PROBE_TIMEOUT = 30_000;

/** A suitable copy from PATH, else the pinned one in the cache, else a lesser one from PATH. Installs nothing. */
export async function findTool(tool: Tool, env: NodeJS.ProcessEnv = process.env): Promise<string | undefined> {
  const pin = PINS[tool];
  const cached = await findCached(tool, env);
  let lesser: string | undefined;
  for (const path of await findOnPath(tool, env)) {
    if (cached !== undefined && (await realpath(path)) === (await realpath(cached))) return path;
    const output = await probe(tool, path, env);
    if (!pin.accepts(output)) continue;
    if (pin.prefers?.(output) ?? true) return path;
    lesser ??= path;
  }
  return cached ?? lesser;
}

/** A copy is checked before it enters the cache, so it is not run again here. */
export async function findCached(tool: Tool, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const path = programIn(pinnedFolder(tool, env), tool);
  return (await isExecutable(path)) ? path : undefined;
}

/** Every program of that name on PATH. Relative entries are skipped: they would run what a repository supplies. */
export async function findOnPath(name: string, env: NodeJS.ProcessEnv): Promise<string[]> {
  const folders = new Set(env.PATH?.split(delimiter).filter(isAbsolute));
  const paths = [...folders].map((folder) => join(folder, name));
  const found = await Promise.all(paths.map(isExecutable));
  return paths.filter((_, index) => found[index]);
}

/** What a copy says about itself, or nothing if it does not run. */
export function probe(tool: Tool, path: string, env: NodeJS.ProcessEnv): Promise<string> {
  // jj reads the user's and the repository's settings even to print its version, and fails if they are broken.
  const options = { cwd: '/', env: { ...env, JJ_CONFIG: '' }, timeout: PROBE_TIMEOUT };
  return run(path, [PINS[tool].probe], options).then(
    ({ stdout }) => stdout,
    () => '',
  );
}

export function toolsFolder(env: NodeJS.ProcessEnv): string {
  const { XDG_CACHE_HOME: cache = '', HOME: home } = env;
  return join(isAbsolute(cache) ? cache : join(home || homedir(), '.cache'), 'fleet', 'tools');
}

export function pinnedFolder(tool: Tool, env: NodeJS.ProcessEnv): string {
  return join(toolsFolder(env), `${tool}-${PINS[tool].version}`);
}

export function programIn(prefix: string, tool: Tool): string {
  return join(prefix, 'bin', tool);
}

function isExecutable(path: string): Promise<boolean> {
  return access(path, constants.X_OK).then(
    () => true,
    () => false,
  );
}
