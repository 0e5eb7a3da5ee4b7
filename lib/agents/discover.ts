import { FleetError } from '../errors.ts';
import { DRIVERS, PROGRAM_NAMES, type ProgramName, programsOf } from './drivers.ts';
import type { Login } from './logins/access.ts';
import type { AgentProgram } from './program/agent-program.ts';
import { findProgram } from './program/installation.ts';

export interface DiscoveredAgent {
  driver: ProgramName;
  /** The program's own name. */
  name: string;
  /** To write in the config, if the driver is one for many programs. */
  command?: string[];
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
export async function discoverAgents(userEnv: NodeJS.ProcessEnv): Promise<DiscoveredAgent[]> {
  const found = await Promise.all(
    PROGRAM_NAMES.flatMap((driver) =>
      programsOf(driver).map(async (known): Promise<DiscoveredAgent> => {
        const name = known.executable;
        const command = DRIVERS[driver].presets && [name];
        return { driver, name, command, ...(await discover(known, userEnv)) };
      }),
    ),
  );
  // A preset is named only to those who have its program.
  return found.filter(({ command, program }) => !command || program);
}

async function discover(
  known: AgentProgram,
  userEnv: NodeJS.ProcessEnv,
): Promise<Omit<DiscoveredAgent, 'driver' | 'name'>> {
  const program = await findProgram(known.executable, userEnv);
  if (!program) return { logins: [], hint: `Install it: ${known.installCommand}` };
  const { findLogins } = await known.loadLogin();
  try {
    const logins = await findLogins(userEnv);
    return { program, logins, hint: logins.length === 0 ? known.loginHint : undefined };
  } catch (error) {
    if (!(error instanceof FleetError)) throw error;
    return { program, logins: [], problem: error.message, hint: error.hint };
  }
}
