// `setup`, the wave gates and the checks in a new workspace, with no kept dependencies, caches or build output.
import { policyOf } from '../config/policy-of.ts';
import { type Stage, waveGates } from '../domain/policy.ts';
import type { StepContext } from '../steps/worker-context.ts';
import { type NamedScript, runCheck } from './checks.ts';
import type { GateRequest } from './gate.ts';
import { gateEnvironment, runShell } from './run-command.ts';

export interface ColdRequest extends GateRequest {
  checks: NamedScript[];
  /** Goes on after a red lint, test or check. Nothing can run after a red setup or build. */
  keepGoing?: boolean;
}

export interface ColdResult {
  stage: Stage;
  /** The stage, or a check's name. */
  name: string;
  ms: number;
  failure?: string;
}

/** One result for each command that ran, in order. */
export async function runCold(context: StepContext, request: ColdRequest): Promise<ColdResult[]> {
  const { config, resources, step } = context;
  const { commit, since, checks, keepGoing } = request;
  const results: ColdResult[] = [];

  /** @returns Whether to go on. */
  async function run(stage: Stage, name: string, command: () => Promise<{ failure?: string }>): Promise<boolean> {
    const started = Date.now();
    const { failure } = await command();
    results.push({ stage, name, failure, ms: Date.now() - started });
    return !failure || (!!keepGoing && stage !== 'setup' && stage !== 'build');
  }

  await resources.dependencies.learnHosts(context);
  await resources.pool.useFresh(step, async (pooled) => {
    await pooled.checkout(commit);
    const setup = config.setup && { name: 'setup', script: config.setup, open: commit === step.userCommit };
    if (setup && !(await run('setup', 'setup', () => resources.dependencies.runWithRegistries(context, pooled, setup))))
      return;
    const env = gateEnvironment(await resources.repository.changedFiles(since, commit));
    const mounts = await pooled.prepareMounts(context, undefined, 'setup');
    for (const name of waveGates(policyOf(config))) {
      if (!(await run(name, name, () => runShell(context, { name, script: config.gates[name] ?? '', mounts, env }))))
        return;
    }
    for (const check of checks) if (!(await run('check', check.name, () => runCheck(context, mounts, check)))) return;
  });
  return results;
}
