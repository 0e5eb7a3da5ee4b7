import { policyOf } from '../config/policy-of.ts';
import { waveGates } from '../domain/policy.ts';
import type { StepContext } from '../steps/worker-context.ts';
import type { PooledWorkspace } from '../workspace/pooled-workspace.ts';
import type { GateRequest, GateResult } from './gate.ts';
import { gateEnvironment, runShell } from './run-command.ts';

/** Runs `setup` and the wave gates with no kept dependencies, caches or build output, as in a fresh clone. */
export async function runCold(
  context: StepContext,
  pooled: PooledWorkspace,
  request: GateRequest,
): Promise<GateResult> {
  const { commit, since } = request;
  const { config, resources } = context;
  await pooled.checkout(commit);
  if (config.setup) {
    const command = { name: 'setup', script: config.setup, open: commit === context.step.userCommit };
    const { failure } = await resources.dependencies.runWithRegistries(context, pooled, command);
    if (failure) return { red: { gate: 'setup', reason: inFreshCopy(failure) } };
  }
  const env = gateEnvironment(await resources.repository.changedFiles(since, commit));
  const mounts = await pooled.prepareMounts(context, undefined, 'setup');
  for (const name of waveGates(policyOf(config))) {
    const result = await runShell(context, { name, script: config.gates[name] ?? '', mounts, env });
    if (result.failure) return { red: { gate: name, reason: inFreshCopy(result.failure) } };
  }
  return {};
}

const inFreshCopy = (failure: string): string => `In a fresh copy, with nothing kept from earlier runs, ${failure}`;
