import { FleetError } from '../errors.ts';
import { findInstallation, installCommand, type KnownDriver } from './program/installation.ts';
import { claude } from './claude/driver.ts';
import { codex } from './codex/driver.ts';
import type { Login } from './logins/access.ts';
import { opencode } from './opencode/driver.ts';
import { pi } from './pi/driver.ts';

export type { Login };

export interface DiscoveredAgent {
  driver: KnownDriver;
  /** Where it is on PATH. Missing if it is not installed. */
  program?: string;
  /** Each way in which it could reach a model. An agent with no `model` and no `family` uses the first. */
  logins: Login[];
  /** Why its settings could not be read. */
  problem?: string;
  /** What to do, if it cannot be used as it is. */
  hint?: string;
}

export const PROGRAMS = { claude, codex, opencode, pi };

/** What the user has of each agent program. It reads `userEnv` and the files that this names, and runs nothing. */
export function discoverAgents(userEnv: NodeJS.ProcessEnv): Promise<DiscoveredAgent[]> {
  const drivers = Object.keys(PROGRAMS) as DiscoveredAgent['driver'][];
  return Promise.all(drivers.map((driver) => discover(driver, userEnv)));
}

async function discover(driver: DiscoveredAgent['driver'], userEnv: NodeJS.ProcessEnv): Promise<DiscoveredAgent> {
  const known = PROGRAMS[driver];
  const program = (await findInstallation(known.name, userEnv))?.program;
  if (!program) return { driver, logins: [], hint: `Install it: ${installCommand(driver)}` };
  try {
    const logins = await known.logins(userEnv);
    return { driver, program, logins, hint: logins.length === 0 ? known.loginHint : undefined };
  } catch (error) {
    if (!(error instanceof FleetError)) throw error;
    return { driver, program, logins: [], problem: error.message, hint: error.hint };
  }
}
