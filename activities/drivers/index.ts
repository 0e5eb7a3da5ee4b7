import type { AgentConfig } from '../../lib/core/config.ts';
import { claude } from './claude.ts';
import { codex } from './codex.ts';
import { command } from './command.ts';
import type { Driver } from './driver.ts';
import { opencode } from './opencode.ts';
import { pi } from './pi.ts';
import { driverFor } from './program-driver.ts';

export const DRIVERS: Record<AgentConfig['driver'], Driver> = {
  opencode: driverFor(opencode),
  pi: driverFor(pi),
  claude: driverFor(claude),
  codex: driverFor(codex),
  command,
};
