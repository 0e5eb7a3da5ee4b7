// Version managers: their programs on PATH are shims, which look for the real ones under the user's home.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../system/process.ts';
import { run } from '../system/run.ts';
import { isFolder, isWithin } from './mounts.ts';
import { pickLike } from './variables.ts';

interface VersionManager {
  /** It is in use if this is on PATH, or if PATH leads into its folder. */
  program: string;
  /** Names its folder. */
  variable: string;
  /** Its folder by default, under the home or under the data folder. */
  home?: string;
  data?: string;
  /** The variables that choose a version. */
  choice?: RegExp;
  /** A hook in its folder that fails when the folder is read-only. */
  hook?: string;
}

const MANAGERS: VersionManager[] = [
  { program: 'rustup', variable: 'RUSTUP_HOME', home: '.rustup', choice: /^RUSTUP_TOOLCHAIN$/ },
  {
    program: 'pyenv',
    variable: 'PYENV_ROOT',
    home: '.pyenv',
    choice: /^PYENV_VERSION$/,
    hook: 'pyenv.d/exec/pip-rehash.bash',
  },
  { program: 'rbenv', variable: 'RBENV_ROOT', home: '.rbenv', choice: /^RBENV_VERSION$/ },
  { program: 'nodenv', variable: 'NODENV_ROOT', home: '.nodenv', choice: /^NODENV_VERSION$/ },
  { program: 'goenv', variable: 'GOENV_ROOT', home: '.goenv', choice: /^GOENV_VERSION$/ },
  { program: 'volta', variable: 'VOLTA_HOME', home: '.volta' },
  { program: 'asdf', variable: 'ASDF_DATA_DIR', home: '.asdf', choice: /^ASDF_\w+_VERSION$/ },
  { program: 'mise', variable: 'MISE_DATA_DIR', data: 'mise', choice: /^MISE_\w+_VERSION$/ },
  { program: 'uv', variable: 'UV_PYTHON_INSTALL_DIR', data: 'uv/python' },
  { program: 'sdk', variable: 'SDKMAN_CANDIDATES_DIR', home: '.sdkman/candidates' },
  { program: 'java', variable: 'JAVA_HOME' },
  { program: 'go', variable: 'GOROOT' },
  { program: 'dotnet', variable: 'DOTNET_ROOT' },
  { program: 'conda', variable: 'CONDA_PREFIX' },
];

export const choosesToolchain = (name: string): boolean =>
  MANAGERS.some(({ variable, choice }) => name === variable || choice?.test(name));

export interface ManagerInUse {
  variable: string;
  folder: string;
  choices: Environment;
  hook?: string;
}

export function managersInUse(userEnv: NodeJS.ProcessEnv, home: string, path: string[]): ManagerInUse[] {
  const data = userEnv.XDG_DATA_HOME || join(home, '.local/share');
  return MANAGERS.flatMap(({ program, variable, choice, hook, ...usual }) => {
    const folder = userEnv[variable] || (usual.home ? join(home, usual.home) : usual.data && join(data, usual.data));
    if (!folder || !isFolder(folder)) return [];
    if (!path.some((entry) => isWithin(entry, folder) || existsSync(join(entry, program)))) return [];
    return [{ variable, folder, hook, choices: choice ? pickLike(userEnv, choice) : {} }];
  });
}

/** The variable for what `pip install --user` put under the home, if the user runs such programs. */
export function pythonUserBase(home: string, path: string[]): Environment {
  const [base, lib] = [join(home, '.local'), join(home, '.local/lib')];
  const isUsed =
    path.includes(join(base, 'bin')) && isFolder(lib) && readdirSync(lib).some((name) => /^python/.test(name));
  return isUsed ? { PYTHONUSERBASE: base } : {};
}

/**
 * The user's PATH, with mise's default tools right after its shims. In a sandbox the shims find no global config, which
 * can hold secrets, and so they run the next program on PATH unless the project chooses a version.
 */
export async function searchPath(userEnv: NodeJS.ProcessEnv, home: string): Promise<string[]> {
  const path = (userEnv.PATH ?? '').split(':');
  const shims = path.findIndex((entry) => entry.endsWith('/mise/shims'));
  if (shims < 0) return path;
  const defaults = await run('mise', ['bin-paths'], { cwd: home, env: userEnv, timeout: 10_000 }).catch(() => null);
  return path.toSpliced(shims + 1, 0, ...(defaults?.stdout.split('\n') ?? []));
}
