import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';
import { findOnPath } from '../../lib/host/tools/find.ts';

export interface Installation {
  program: string;
  /** What a sandbox must show for the program to run. */
  paths: string[];
}

/** Finds a program by its absolute path or on the user's PATH. */
export async function findInstallation(name: string, userEnv: NodeJS.ProcessEnv): Promise<Installation | undefined> {
  const program = isAbsolute(name) ? name : name.includes('/') ? undefined : (await findOnPath(name, userEnv))[0];
  if (!program || !existsSync(program)) return undefined;
  const real = await realpath(program);
  // A package's dependencies may be anywhere under the outermost node_modules.
  const modules = /^.*?\/node_modules(?=\/)/.exec(real)?.[0];
  const prefix = dirname(dirname(real));
  const bundle = existsSync(join(prefix, 'codex-package.json')) ? prefix : undefined;
  return { program, paths: [program, modules ?? bundle ?? real] };
}
