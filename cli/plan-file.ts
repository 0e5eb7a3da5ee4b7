import type { Config } from '../lib/core/config.ts';
import { LIMITS } from '../lib/core/limits.ts';
import { parsePlan, type Plan } from '../lib/core/plan.ts';
import { readInput } from './input.ts';

export async function readPlan(file: string, { agents }: Config): Promise<Plan> {
  return parsePlan(await readInput(file, 'plan', LIMITS.planBytes), file, { agents: Object.keys(agents) });
}
