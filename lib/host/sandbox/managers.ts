// Version managers: their programs on PATH are stand-ins, which look for the real ones under the user's home.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../process.ts';
import { isFolder, isWithin } from './view.ts';

interface Manager {
  /** It is in use if this is on PATH, or if PATH leads into its folder. */
  program: string;
  /** Names its folder. */
  variable: string;
  /** Its folder by default, under the home or under the data folder. */
  home?: string;
  data?: string;
  /** The variables that choose a version. */
  choice?: RegExp;
}

const MANAGERS: Manager[] = [
  { program: 'rustup', variable: 'RUSTUP_HOME', home: '.rustup', choice: /^RUSTUP_TOOLCHAIN$/ },
  { program: 'pyenv', variable: 'PYENV_ROOT', home: '.pyenv', choice: /^PYENV_VERSION$/ },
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

export interface Managed {
  variable: string;
  folder: string;
  choices: Environment;
}

export function managersInUse(userEnv: NodeJS.ProcessEnv, home: string, path: string[]): Managed[] {
  const data = userEnv.XDG_DATA_HOME || join(home, '.local/share');
  return MANAGERS.flatMap(({ program, variable, choice, ...usual }) => {
    const folder = userEnv[variable] || (usual.home ? join(home, usual.home) : usual.data && join(data, usual.data));
    if (!folder || !isFolder(folder)) return [];
    if (!path.some((entry) => isWithin(entry, folder) || existsSync(join(entry, program)))) return [];
    return [{ variable, folder, choices: choice ? variablesLike(choice, userEnv) : {} }];
  });
}

export function variablesLike(name: RegExp, env: NodeJS.ProcessEnv): Environment {
  return Object.fromEntries(Object.entries(env).filter(([key, value]) => value && name.test(key))) as Environment;
}
