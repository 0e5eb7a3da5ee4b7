// The lists of drivers, all derived from the registry. Parsing fleet.yaml loads this, so it must stay light.
import type { Driver } from './driver.ts';
import type { AgentProgram } from './program/agent-program.ts';
import * as registry from './registry.ts';

export type DriverName = keyof typeof registry;
/** Every driver but `command` is written for one program. */
export type ProgramName = Exclude<DriverName, 'command'>;

export const DRIVERS: Record<DriverName, Driver> & Record<ProgramName, AgentProgram> = registry;

export const DRIVER_NAMES = Object.keys(DRIVERS) as DriverName[];

/** In the order in which `fleet init` prefers them. */
export const PROGRAM_NAMES: ProgramName[] = DRIVER_NAMES.filter((name) => name !== 'command').sort(
  (a, b) => DRIVERS[a].rank - DRIVERS[b].rank,
);
