// A driver is one folder and one line here. Its exported name is its `driver` in fleet.yaml.
export { acp } from './acp/driver.ts';
export { claude } from './claude/driver.ts';
export { codex } from './codex/driver.ts';
export { command } from './command/driver.ts';
export { opencode } from './opencode/driver.ts';
export { pi } from './pi/driver.ts';
