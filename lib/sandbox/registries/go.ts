import { join } from 'node:path';
import type { Collector } from './collector.ts';

const VARIABLE = /^GO(PROXY|NOPROXY|PRIVATE|SUMDB|NOSUMDB|INSECURE)$/;

export async function goSettings(collector: Collector): Promise<void> {
  // What `go env -w` saved.
  const saved = await collector.read(collector.userEnv.GOENV || join(collector.configHome, 'go/env'));
  for (const [, name = '', value = ''] of saved.matchAll(/^(\w+)=(.*)$/gm)) {
    if (VARIABLE.test(name) && !collector.userEnv[name]) collector.setVariable(name, value);
  }
  collector.copyVariables(VARIABLE);
}
