// The lists of drivers, all derived from the registry. Parsing fleet.yaml loads this, so it must stay light.
import { basename } from 'node:path';
import type { Driver } from './driver.ts';
import type { AgentProgram } from './program/agent-program.ts';
import * as registry from './registry.ts';

export type DriverName = keyof typeof registry;
/** Every driver but `command` finds, logs in and talks to a program. */
export type ProgramName = Exclude<DriverName, 'command'>;

export const DRIVERS: Record<DriverName, Driver> & Record<ProgramName, AgentProgram> = registry;

export const DRIVER_NAMES = Object.keys(DRIVERS) as DriverName[];

/** In the order in which `fleet init` prefers them. */
export const PROGRAM_NAMES: ProgramName[] = DRIVER_NAMES.filter((name) => name !== 'command').sort(
  (a, b) => DRIVERS[a].rank - DRIVERS[b].rank,
);

/** The programs that a driver knows by name. */
export const programsOf = (driver: ProgramName): AgentProgram[] => DRIVERS[driver].presets ?? [DRIVERS[driver]];

/** The driver of one agent: the preset for the program that its `command` names, if there is one. */
export function driverOf(agent: { driver: ProgramName; command?: string[] }): Driver & AgentProgram;
export function driverOf(agent: { driver: DriverName; command?: string[] }): Driver;
export function driverOf({ driver, command: [program = ''] = [] }: { driver: DriverName; command?: string[] }): Driver {
  const presets = driver === 'command' ? undefined : DRIVERS[driver].presets;
  return presets?.find(({ executable }) => executable === basename(program)) ?? DRIVERS[driver];
}
