// Guesses, from the user's PATH, what a sandbox must see for the user's programs to run.
import { constants, existsSync, readdirSync, readlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join } from 'node:path';
import type { Environment } from '../system/process.ts';
import { isFolder, isWithin, type Mount, trace } from './mounts.ts';
import { can, systemMounts } from './system-mounts.ts';
import { pickLike } from './variables.ts';
import { managersInUse, pythonUserBase, searchPath } from './version-managers.ts';

export interface Toolchains {
  mounts: Mount[];
  /** What must not be seen among those, such as credentials. */
  masked: string[];
  /** PATH, the locale, and the variables that lead to the toolchains. */
  env: Environment;
}

/** The start of a sandbox's environment. Programs that `setup` installed under the sandbox's home come last on PATH. */
export function baseEnvironment(
  { env }: Pick<Toolchains, 'env'>,
  { home, workspace }: { home: string; workspace: string },
): Environment {
  const trust = env.MISE_DATA_DIR ? { MISE_TRUSTED_CONFIG_PATHS: workspace } : undefined;
  // Java takes the home folder from the account, and not from HOME.
  const java = { MAVEN_OPTS: `-Duser.home=${home}`, GRADLE_USER_HOME: `${home}/.gradle` };
  return { ...env, ...trust, ...java, HOME: home, PATH: `${env.PATH}:${home}/.local/bin` };
}

/** A folder that holds one of these is an installation (Node, a venv, conda, Homebrew, Go, a JDK…), and is shown whole. */
const INSTALLATION_MARKERS = [
  ...['include/node', 'lib/node_modules', 'pyvenv.cfg', 'conda-meta', 'Cellar', 'pkg/tool', 'lib/jvm.cfg'],
  ...['lib/rustlib', 'lib/ruby', 'bin/python3-config', 'bin/m2.conf'],
];
/** What is shown beside any other `bin`. */
const LIBRARIES = ['lib', 'lib64', 'libexec'];
const CREDENTIALS = [
  ...['credentials', 'credentials.toml', '.npmrc', 'etc/npmrc', '.yarnrc.yml', '.netrc', '.pypirc', 'pip.conf'],
  ...['.condarc', '.mambarc', '.env', '.git/config', 'var'],
];
/** A folder that holds one of these is never a toolchain. */
const PERSONAL = [
  '.ssh',
  '.config',
  '.cache',
  '.local/share',
  '.local/state',
  'Library/Keychains',
  'Library/Application Support',
];
const HOMES = ['/home', '/Users'];
const SHARED = ['/tmp', '/run', '/var/lib', '/private/tmp', '/private/var/folders', ...HOMES];
/** Older versions of macOS lack C.UTF-8. */
const LANG = process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8';

export async function findToolchains(userEnv: NodeJS.ProcessEnv, hidden: string[]): Promise<Toolchains> {
  const home = userEnv.HOME || homedir();
  const realHome = trace(home)?.real ?? home;
  const system = systemMounts().map(({ path }) => path);
  const offLimits = hidden.flatMap((path) => trace(path)?.real ?? []);
  const tooBroad = [...PERSONAL.map((path) => join(realHome, path)), ...SHARED];
  const mounts: Mount[] = [];
  const masked: string[] = [];
  const shown = new Set<string>();
  const searched = new Set<string>();

  const isSystem = (real: string): boolean =>
    system.some((folder) => isWithin(real, folder) && !(isWithin(realHome, folder) && isWithin(real, realHome)));

  /** Returns the real path, unless it is missing or must not be seen. */
  function add(path: string): string | undefined {
    const found = trace(path);
    if (!found) return undefined;
    const { real, links } = found;
    const steps = [real, ...links.map((link) => link.path)];
    if (steps.some((step) => offLimits.some((folder) => isWithin(step, folder)))) return undefined;
    if (HOMES.includes(dirname(real)) || tooBroad.some((folder) => isWithin(folder, real))) return undefined;
    mounts.push(...links);
    if (!isSystem(real) && !shown.has(real)) {
      shown.add(real);
      mounts.push({ kind: 'read', path: real });
      masked.push(...CREDENTIALS.map((name) => join(real, name)));
    }
    return real;
  }

  /** Adds what the programs in a folder load from around it. */
  function addSurroundings(folder: string): void {
    const modules = /^.*?\/node_modules(?=\/|$)/.exec(folder)?.[0];
    if (modules) add(modules);
    if (!['bin', 'sbin', 'condabin'].includes(basename(folder))) return;
    const prefix = dirname(folder);
    if (INSTALLATION_MARKERS.some((mark) => existsSync(join(prefix, mark))) && add(prefix))
      followLinks(join(prefix, 'bin'));
    else for (const name of LIBRARIES) add(join(prefix, name));
  }

  function addProgram(path: string): void {
    const real = can(path, constants.X_OK) && !isFolder(path) ? add(path) : undefined;
    if (real && !isSystem(real)) addSurroundings(dirname(real));
  }

  function followLinks(folder: string): void {
    if (searched.has(folder) || !can(folder, constants.R_OK)) return;
    searched.add(folder);
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const link = entry.isSymbolicLink() && join(folder, entry.name);
      // Most of the system's hundreds of links lead to a neighbour, which is either shown or a link itself.
      if (link && (!isSystem(folder) || readlinkSync(link).includes('/'))) addProgram(link);
    }
  }

  const path: string[] = [];
  for (const entry of new Set([...(await searchPath(userEnv, home)), '/usr/local/bin', '/usr/bin', '/bin'])) {
    const real = isAbsolute(entry) && isFolder(entry) ? add(entry) : undefined;
    if (!real) continue;
    path.push(entry);
    if (!isSystem(real)) addSurroundings(real);
    followLinks(real);
  }
  // The network bridge runs on this Node.
  addProgram(process.execPath);

  const env: Environment = { LANG, ...pickLike(userEnv, /^(LANG|LANGUAGE|LC_[A-Z]+|TZ)$/) };
  for (const { variable, folder, choices, hook } of managersInUse(userEnv, home, path)) {
    if (add(folder)) Object.assign(env, choices, { [variable]: folder });
    if (hook) masked.push(join(folder, hook));
  }
  Object.assign(env, pythonUserBase(home, path), { PATH: path.join(':') });
  return { mounts, masked: masked.filter((file) => existsSync(file)), env };
}
