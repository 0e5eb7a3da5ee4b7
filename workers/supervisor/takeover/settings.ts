// An epic or a node keeps the settings that it started with. Keys that did not exist then get their defaults.
import { configSchema } from '../../../lib/config/config-schema.ts';
import type { Config } from '../../../lib/config/config.ts';
import { isRecord } from '../../../lib/config/fields.ts';
import type { Settings } from '../../../lib/domain/policy.ts';

export function withDefaults({ config, ...rest }: Settings): Settings {
  // The frozen config is the schema's output, which is not valid input. So only the required keys are parsed again.
  const agents = Object.entries(config.agents).map(([name, { driver, model }]) => [name, { driver, model }] as const);
  const defaults = configSchema.parse({
    gates: { test: config.gates.test },
    agents: Object.fromEntries(agents),
    runners: config.runners && { remote: config.runners.remote },
  });
  return { ...rest, config: fill(config, defaults) as Config };
}

function fill(given: unknown, defaults: unknown): unknown {
  if (!isRecord(given) || !isRecord(defaults)) return given ?? defaults;
  const filled = Object.entries(defaults).map(([key, value]) => [key, fill(given[key], value)] as const);
  return { ...given, ...Object.fromEntries(filled) };
}
