import { describeUnstored, maskLeaks } from '../lib/agents/turn/edits.ts';
import type { Revision } from '../lib/domain/ids.ts';
import type { SavedChange, Step } from '../lib/domain/job.ts';
import type { GateName, Red } from '../lib/domain/policy.ts';
import { gateEnvironment, runShell, type ShellResult } from '../lib/gates/run-command.ts';
import { grantsOf } from '../lib/sandbox/grants.ts';
import { registrySettings } from '../lib/sandbox/registries/settings.ts';
import type { StepContext, WorkerContext } from '../lib/steps/worker-context.ts';
import { writeJson } from '../lib/system/json-file.ts';
import { listTree } from '../lib/vcs/objects.ts';
import type { PooledWorkspace } from '../lib/workspace/pooled-workspace.ts';
import type { Installed } from '../lib/workspace/setup/dependencies.ts';
import { isLockfile } from '../lib/workspace/setup/manifest-files.ts';

export interface GateRequest {
  step: Step;
  commit: string;
  /** `FLEET_CHANGED_FILES` is counted from here. */
  since: string;
}

export interface FixRequest extends GateRequest {
  /** The message of the commit that replaces `commit`, on the parent `since`. */
  message: string;
}

export interface GateResult {
  red?: Red;
  /** How long its command took, without making the workspace ready. */
  ms?: number;
}

export interface FixResult extends GateResult {
  /** Unset if the fixer changed nothing that may be kept. */
  fixed?: Revision;
  /** It also changed files that were not kept. */
  partial?: boolean;
}

/** Each of these is a cached step, so running one twice runs its command once. */
export interface GateActivities {
  runSetup(request: GateRequest): Promise<GateResult>;
  runGate(name: GateName, request: GateRequest): Promise<GateResult>;
  /** The test gate on `tree`, which is the request's commit with the tests as they were before it. */
  runEarlierTests(request: GateRequest, tree: string): Promise<GateResult>;
  updateLockfiles(request: FixRequest): Promise<FixResult>;
  /** Keeps what the fixer does to the files of the change, or with `everywhere` to any tracked file. */
  runLintFix(request: FixRequest, everywhere?: boolean): Promise<FixResult>;
}

export function gateActivities(worker: WorkerContext): GateActivities {
  /** Runs `check` in a workspace, once the commit's dependencies are installed. */
  const withDependencies = <T extends GateResult>(
    { step, commit }: GateRequest,
    check: (setting: GateWorkspace) => Promise<T>,
  ): Promise<T | GateResult> =>
    worker.once(step, async (context) => {
      const { installed, failure } = await context.resources.dependencies.ensure(context, commit);
      return failure === undefined
        ? context.resources.pool.use(context, (pooled) => check({ context, pooled, installed }))
        : judge('setup', { failure });
    });

  return {
    runSetup: ({ step, commit }) =>
      worker.once(step, async (context) =>
        judge('setup', await context.resources.dependencies.ensure(context, commit)),
      ),

    runGate: (name, request) => withDependencies(request, (setting) => runGateCommand(setting, name, request)),

    async runEarlierTests({ step, since }, tree) {
      const { repository } = await worker.resources(step);
      const made = await repository.git.commitTree(tree, [since], 'The change, with the earlier tests');
      const request = { step, since, commit: (await repository.addRef(made)).commit };
      return withDependencies(request, (setting) => runGateCommand(setting, 'test', request));
    },

    updateLockfiles: (request) =>
      worker.once(request.step, (context) =>
        context.resources.pool.use(context, async (pooled) => {
          await pooled.ensureCheckedOut(request.commit);
          const result = await context.resources.dependencies.runWithRegistries(context, pooled, {
            name: 'relock',
            script: context.config.relock ?? '',
          });
          if (result.failure) return judge('setup', result);
          // Some package managers write the registry's address into the lockfile, login and all.
          const { secrets } = await registrySettings(context.userEnv());
          return keepFixes({ context, pooled }, request, isLockfile, secrets);
        }),
      ),

    runLintFix: (request, everywhere) =>
      withDependencies(request, async (setting) => {
        const result = await runGateCommand(setting, 'lint_fix', request);
        if (result.red) return result;
        const { repository } = setting.context.resources;
        const edited = new Set(
          everywhere
            ? (await listTree(repository.git, request.commit)).keys()
            : await repository.changedFiles(request.since, request.commit),
        );
        return keepFixes(setting, request, (path) => edited.has(path));
      }),
  };
}

interface GateWorkspace {
  context: StepContext;
  pooled: PooledWorkspace;
  installed?: Installed;
}

async function runGateCommand(
  { context, pooled, installed }: GateWorkspace,
  name: GateName | 'lint_fix',
  request: GateRequest,
): Promise<GateResult> {
  const { gates } = context.config;
  const [changed] = await Promise.all([
    context.resources.repository.changedFiles(request.since, request.commit),
    pooled.ensureCheckedOut(request.commit),
  ]);
  const env = gateEnvironment(changed);
  const mounts = await pooled.prepareMounts(context, installed, 'gate');
  const run = (gate: typeof name): Promise<ShellResult> =>
    runShell(context, {
      name: gate,
      script: gates[gate] ?? `echo "fleet.yaml no longer has the ${gate} gate"; exit 1`,
      mounts,
      env,
    });

  // Later gates may read what the build wrote, and this workspace may not be the one that it passed in.
  if (name === 'build' || (gates.build && !pooled.built)) {
    const build = judge('build', await run('build'));
    pooled.built = !build.red;
    if (name === 'build' || build.red) return build;
  }
  const result = await run(name);
  // A fixer also exits non-zero for problems that it cannot fix. Those are for the lint gate to judge.
  if (name === 'lint_fix') return result.answered && gates.lint ? {} : judge('lint', result);
  return judge(name === 'test_quick' ? 'test' : name, result);
}

function judge(gate: Red['gate'], { failure, ms }: { failure?: string; ms?: number }): GateResult {
  return failure === undefined ? { ms } : { red: { gate, reason: failure } };
}

/** Makes a commit of the agent's edits plus what a fixer did to the files that it may change. */
async function keepFixes(
  { context, pooled }: GateWorkspace,
  request: FixRequest,
  mayChange: (path: string) => boolean,
  secrets: string[] = [],
): Promise<FixResult> {
  const { commit, since, message, step } = request;
  const leaks = await maskLeaks(context, pooled, since, [...grantsOf(context).secrets, ...secrets]);
  const unstored = describeUnstored(leaks.filter(mayChange), []);
  if (unstored) return { red: { gate: 'scope', reason: unstored } };
  if (!(await pooled.workspace.isEdited(pooled.placed))) return {};
  const fixed = await pooled.commit('fixed');
  const refused = describeUnstored(
    [],
    fixed.leftOut.filter(({ path }) => mayChange(path)),
  );
  if (refused) return { red: { gate: 'scope', reason: refused } };
  const changed = await context.resources.repository.git.changedFiles(commit, fixed.commit);
  const kept = changed.filter(mayChange);
  const partial = kept.length < changed.length;
  if (kept.length === 0) return { partial };

  await pooled.checkout(since);
  await pooled.workspace.restore(commit);
  await pooled.workspace.restore(fixed.commit, kept);
  const { leftOut, ...revision } = await pooled.commit(message);
  await writeJson(context.worker.root.job(step, 'change.json'), {
    base: since,
    commit: revision.commit,
  } satisfies SavedChange);
  return { fixed: revision, partial };
}
