import type { CheckResult } from '../lib/domain/epic/checks.ts';
import type { GateName } from '../lib/domain/policy.ts';
import { type NamedScript, runChecks } from '../lib/gates/checks.ts';
import { type ColdRequest, type ColdResult, runCold } from '../lib/gates/cold.ts';
import {
  type FixRequest,
  type FixResult,
  type GateRequest,
  type GateResult,
  gateResult,
  type GateWorkspace,
  keepFixes,
  runGateCommand,
} from '../lib/gates/gate.ts';
import { registrySettings } from '../lib/sandbox/registries/settings.ts';
import type { StepContext, WorkerContext } from '../lib/steps/worker-context.ts';
import { watchCores } from '../lib/system/cores.ts';
import { listTree } from '../lib/vcs/objects.ts';
import { isLockfile } from '../lib/workspace/setup/manifest-files.ts';

/** A gate only reads its commit, so running one twice is safe. A fixer makes a commit, so its result is saved. */
export interface GateActivities {
  runSetup(request: GateRequest): Promise<GateResult>;
  runGate(name: GateName, request: GateRequest & { watchesCores?: true }): Promise<GateResult & { busyCores?: number }>;
  /** The test gate on `tree`, which is the request's commit with the tests as they were before it. */
  runEarlierTests(request: GateRequest, tree: string): Promise<GateResult>;
  runColdGates(request: ColdRequest): Promise<ColdResult[]>;
  runChecks(request: Omit<GateRequest, 'since'>, checks: NamedScript[]): Promise<CheckResult[]>;
  updateLockfiles(request: FixRequest): Promise<FixResult>;
  /** Keeps what the fixer does to the files of the change, or with `everywhere` to any tracked file. */
  runLintFix(request: FixRequest, everywhere?: boolean): Promise<FixResult>;
}

export function gateActivities(worker: WorkerContext): GateActivities {
  const runGate: GateActivities['runGate'] = (name, request) =>
    worker.run(request.step, (context) =>
      withDependencies(context, request.commit, (workspace) =>
        request.watchesCores
          ? watchCores(() => runGateCommand(workspace, name, request))
          : runGateCommand(workspace, name, request),
      ),
    );

  return {
    runSetup: ({ step, commit }) =>
      worker.run(step, async (context) =>
        gateResult('setup', await context.resources.dependencies.ensure(context, commit)),
      ),

    runGate,

    async runEarlierTests({ step, since }, tree) {
      const { repository } = await worker.resources(step);
      const made = await repository.git.commitTree(tree, [since], 'The change, with the earlier tests');
      return runGate('test', { step, since, commit: (await repository.addRef(made)).commit });
    },

    runColdGates: (request) => worker.run(request.step, (context) => runCold(context, request)),

    runChecks: ({ step, commit }, checks) =>
      worker.run(step, async (context) => {
        const ran = await withDependencies(context, commit, (workspace) => runChecks(workspace, commit, checks));
        return Array.isArray(ran) ? ran : checks.map(() => ({ failure: ran.red?.reason, answered: false }));
      }),

    updateLockfiles: (request) =>
      worker.once(request.step, (context) =>
        context.resources.pool.use(context, async (pooled) => {
          await pooled.ensureCheckedOut(request.commit);
          const result = await context.resources.dependencies.runWithRegistries(context, pooled, {
            name: 'relock',
            script: context.config.relock ?? '',
          });
          if (result.failure) return gateResult('setup', result);
          // Some package managers write the registry's address into the lockfile, login and all.
          const { secrets } = await registrySettings(context.userEnv());
          return keepFixes({ context, pooled }, request, isLockfile, secrets);
        }),
      ),

    runLintFix: (request, everywhere) =>
      worker.once(request.step, (context) =>
        withDependencies(context, request.commit, async (workspace) => {
          const result = await runGateCommand(workspace, 'lint_fix', request);
          if (result.red) return result;
          const { repository } = context.resources;
          const edited = new Set(
            everywhere
              ? (await listTree(repository.git, request.commit)).keys()
              : await repository.changedFiles(request.since, request.commit),
          );
          return keepFixes(workspace, request, (path) => edited.has(path));
        }),
      ),
  };
}

/** Runs `check` in a workspace, once the commit's dependencies are installed. */
async function withDependencies<T>(
  context: StepContext,
  commit: string,
  check: (workspace: GateWorkspace) => Promise<T>,
): Promise<T | GateResult> {
  const { installed, failure } = await context.resources.dependencies.ensure(context, commit);
  if (failure !== undefined) return gateResult('setup', { failure });
  return context.resources.pool.use(context, (pooled) => check({ context, pooled, installed }));
}
