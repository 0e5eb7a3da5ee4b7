import type { AgentConfig } from '../config/config.ts';
import { claude } from './claude/driver.ts';
import { codex } from './codex/driver.ts';
import { command } from './command/driver.ts';
import type { Driver } from './driver.ts';
import { opencode } from './opencode/driver.ts';
import { pi } from './pi/driver.ts';
import { driverFor } from './program/program-driver.ts';

export const DRIVERS: Record<AgentConfig['driver'], Driver> = {
  opencode: driverFor(opencode),
  pi: driverFor(pi),
  claude: driverFor(claude),
  codex: driverFor(codex),
  command,
};
