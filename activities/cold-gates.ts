import { policyOf } from '../lib/config/policy-of.ts';
import { waveGates } from '../lib/domain/policy.ts';
import type { GateRequest, GateResult } from '../lib/gates/gate.ts';
import { gateEnvironment, runShell } from '../lib/gates/run-command.ts';
import type { StepContext, WorkerContext } from '../lib/steps/worker-context.ts';
import type { PooledWorkspace } from '../lib/workspace/pooled-workspace.ts';

export interface ColdGateActivities {
  /**
   * Runs `setup` and the wave gates one after the other in a new workspace, with no kept dependencies, caches or build
   * output, as in a fresh clone. It keeps nothing, so running it twice is safe.
   */
  runColdGates(request: GateRequest): Promise<GateResult>;
}

export function coldGateActivities(worker: WorkerContext): ColdGateActivities {
  return {
    async runColdGates(request) {
      return worker.run(request.step, async (context) => {
        // The hosts that `setup` may reach are learned on the user's own commit.
        await context.resources.dependencies.ensure(context, context.step.userCommit);
        return context.resources.pool.useFresh(context.step, (pooled) => runCold(context, pooled, request));
      });
    },
  };
}

async function runCold(
  context: StepContext,
  pooled: PooledWorkspace,
  { commit, since }: GateRequest,
): Promise<GateResult> {
  const { config, resources } = context;
  await pooled.checkout(commit);
  if (config.setup) {
    const command = { name: 'setup', script: config.setup, open: commit === context.step.userCommit };
    const { failure } = await resources.dependencies.runWithRegistries(context, pooled, command);
    if (failure) return { red: { gate: 'setup', reason: inFreshCopy(failure) } };
  }
  const env = gateEnvironment(await resources.repository.changedFiles(since, commit));
  const mounts = await pooled.prepareMounts(context, undefined, 'setup');
  let ms = 0;
  for (const name of waveGates(policyOf(config))) {
    const result = await runShell(context, { name, script: config.gates[name] ?? '', mounts, env });
    if (result.failure)
      return { red: { gate: name === 'test_quick' ? 'test' : name, reason: inFreshCopy(result.failure) } };
    ms += result.ms ?? 0;
  }
  return { ms };
}

const inFreshCopy = (failure: string): string => `In a fresh copy, with nothing kept from earlier runs, ${failure}`;
