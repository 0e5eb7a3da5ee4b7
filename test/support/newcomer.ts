// A user with an empty home, who has Fleet's tools and the machine's toolchains, and no login but what a test gives.
import { mkdirSync, mkdtempSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { ensureTools } from '../../lib/tools/ensure.ts';
import { type Fleet, useFleet } from './project.ts';
import { programOf, PROGRAMS } from './real-agents.ts';

/** Like `useFleet`. The project's own installs of the agent programs come first on PATH. */
export async function useNewcomer(): Promise<Fleet> {
  const fleet = useFleet();
  const [home, bin] = ['home', 'bin'].map((name) => join(fleet.folder, name));
  for (const folder of [home, bin]) mkdirSync(folder);
  const agents = PROGRAMS.map((name) => [name, programOf(name)]);
  const tools = Object.entries(await ensureTools(['temporal', 'jj', 'bwrap']));
  for (const [name, path] of [...tools, ...agents]) symlinkSync(path, join(bin, name));

  const { RUSTUP_HOME = join(homedir(), '.rustup'), PYENV_ROOT = join(homedir(), '.pyenv') } = process.env;
  for (const name of Object.keys(fleet.env)) if (/^npm_config_userconfig$/i.test(name)) delete fleet.env[name];
  const PATH = `${bin}:${fleet.env.PATH}`;
  Object.assign(fleet.env, { HOME: home, XDG_CACHE_HOME: join(home, '.cache'), PATH, RUSTUP_HOME, PYENV_ROOT });
  // Whatever goes wrong, no tool is downloaded into this home.
  fleet.env.FLEET_RELEASE_MIRROR = `file://${bin}`;
  return fleet;
}

export const newFolder = (fleet: Fleet): string => mkdtempSync(join(fleet.folder, 'folder-'));
