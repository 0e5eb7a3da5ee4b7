import { FleetError } from '../errors.ts';
import { DRIVERS, PROGRAM_NAMES, type ProgramName } from './drivers.ts';
import type { Login } from './logins/access.ts';
import { findProgram } from './program/installation.ts';

export interface DiscoveredAgent {
  driver: ProgramName;
  /** Where it is on PATH. Missing if it is not installed. */
  program?: string;
  /** Each way in which it could reach a model. An agent with no `model` and no `family` uses the first. */
  logins: Login[];
  /** Why its settings could not be read. */
  problem?: string;
  /** What to do, if it cannot be used as it is. */
  hint?: string;
}

/** Which agent programs and logins the user has. It reads `userEnv` and the files that this names, and runs nothing. */
export function discoverAgents(userEnv: NodeJS.ProcessEnv): Promise<DiscoveredAgent[]> {
  return Promise.all(PROGRAM_NAMES.map((driver) => discover(driver, userEnv)));
}

async function discover(driver: ProgramName, userEnv: NodeJS.ProcessEnv): Promise<DiscoveredAgent> {
  const known = DRIVERS[driver];
  const program = await findProgram(known.executable, userEnv);
  if (!program) return { driver, logins: [], hint: `Install it: ${known.installCommand}` };
  const { findLogins } = await known.loadLogin();
  try {
    const logins = await findLogins(userEnv);
    return { driver, program, logins, hint: logins.length === 0 ? known.loginHint : undefined };
  } catch (error) {
    if (!(error instanceof FleetError)) throw error;
    return { driver, program, logins: [], problem: error.message, hint: error.hint };
  }
}
