// Where an agent's program is on this machine.
import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';
import { FleetError } from '../../errors.ts';
import { findOnPath } from '../../tools/find.ts';
import type { AgentProgram } from './agent-program.ts';
import { newerNode } from './node-version.ts';

export interface Installation {
  program: string;
  /** The agent's `command`, as it runs on this machine. */
  command: string[];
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
  { executable, installCommand, bundleMarker, launcherTarget }: AgentProgram,
  command: string[] | undefined,
  userEnv: NodeJS.ProcessEnv,
): Promise<Installation> {
  const [name = executable, ...leading] = command ?? [];
  const found = await findProgram(name, userEnv);
  const target = found ? await launcherTarget?.(await realpath(found), userEnv) : undefined;
  const program = target ? await findProgram(target.program, userEnv) : found;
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
  const paths = [program, modules ?? bundle ?? real];
  // `npm install -g` puts a program beside its Node, and the package in that Node's lib/node_modules.
  const nodes = [target?.node, join(dirname(program), 'node'), modules && join(modules, '../../bin/node')];
  const newer = await newerNode(
    real,
    nodes.flatMap((node) => node ?? []),
    userEnv,
  );
  return newer
    ? { program, command: [newer.node, program, ...leading], paths: [...paths, ...newer.paths] }
    : { program, command: [program, ...leading], paths };
}
