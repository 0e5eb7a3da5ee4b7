// Where an agent's program is on this machine.
import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';
import { FleetError } from '../../errors.ts';
import { findOnPath } from '../../tools/find.ts';
import type { AgentProgram } from './agent-program.ts';

export interface Installation {
  program: string;
  /** What a sandbox must mount for the program to run. */
  paths: string[];
}

/** Finds a program by its absolute path or on the user's PATH. */
export async function findProgram(name: string, userEnv: NodeJS.ProcessEnv): Promise<string | undefined> {
  const program = isAbsolute(name) ? name : name.includes('/') ? undefined : (await findOnPath(name, userEnv))[0];
  return program && existsSync(program) ? program : undefined;
}

/** @param command The agent's own `command`, if it has one. */
export async function requireInstallation(
  { executable, installCommand, bundleMarker }: AgentProgram,
  command: string[] | undefined,
  userEnv: NodeJS.ProcessEnv,
): Promise<Installation> {
  const name = command?.[0] ?? executable;
  const program = await findProgram(name, userEnv);
  if (!program) {
    throw new FleetError(
      `The agent's program ${name} is not installed, or not on the PATH that Fleet started with.`,
      `Give its full path as \`command\` in fleet.yaml, or install it: ${installCommand}`,
    );
  }
  const real = await realpath(program);
  // A package's dependencies may be anywhere under the outermost node_modules.
  const modules = /^.*?\/node_modules(?=\/)/.exec(real)?.[0];
  const prefix = dirname(dirname(real));
  const bundle = bundleMarker && existsSync(join(prefix, bundleMarker)) ? prefix : undefined;
  return { program, paths: [program, modules ?? bundle ?? real] };
}
