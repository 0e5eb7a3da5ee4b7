// Where an agent's program is on this machine.
import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';
import type { AgentConfig } from '../../config/config.ts';
import { FleetError } from '../../errors.ts';
import { findOnPath } from '../../tools/find.ts';

/** The drivers that know their program, which has the driver's name. */
export type KnownDriver = Exclude<AgentConfig['driver'], 'command'>;

const NPM_PACKAGES: Record<KnownDriver, string> = {
  claude: '@anthropic-ai/claude-code',
  codex: '@openai/codex',
  opencode: 'opencode-ai',
  pi: '@mariozechner/pi-coding-agent',
};

export const installCommand = (driver: KnownDriver): string => `npm install -g ${NPM_PACKAGES[driver]}`;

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

/** @param command The agent's own `command`, if it has one. */
export async function requireInstallation(
  driver: KnownDriver,
  command: string[] | undefined,
  userEnv: NodeJS.ProcessEnv,
): Promise<Installation> {
  const name = command?.[0] ?? driver;
  const installation = await findInstallation(name, userEnv);
  if (installation) return installation;
  throw new FleetError(
    `The agent's program ${name} is not installed, or not on the PATH that Fleet started with.`,
    `Give its full path as \`command\` in fleet.yaml, or install it: ${installCommand(driver)}`,
  );
}
