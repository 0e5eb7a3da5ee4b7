import type { AgentConfig } from '../../lib/core/config.ts';
import { command } from './command.ts';
import type { Driver } from './driver.ts';
import { opencode } from './opencode.ts';
import { driverFor } from './program-driver.ts';

export const DRIVERS = { opencode: driverFor(opencode), command } as Record<AgentConfig['driver'], Driver>;
