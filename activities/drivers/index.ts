import type { AgentConfig } from '../../lib/core/config.ts';
import { command } from './command.ts';
import type { Driver } from './driver.ts';

export const DRIVERS = { command } as Record<AgentConfig['driver'], Driver>;
