import type { Revision } from '../../lib/core/ids.ts';
import type { SavedChange, Step } from '../../lib/core/job.ts';
import { isLockfile } from '../../lib/core/manifests.ts';
import type { GateName, Red } from '../../lib/core/policy.ts';
import { writeJson } from '../../lib/host/json-file.ts';
import { listTree } from '../../lib/host/repo/objects.ts';
import { registrySettings } from '../../lib/host/sandbox/registries.ts';
import type { PooledWorkspace } from '../host/bench.ts';
import { grantsOf } from '../host/grants.ts';
import type { WorkerContext, StepContext } from '../host/host.ts';
import { describeUnstored, maskLeaks } from '../turns/edits.ts';
import type { Installed } from './dependencies.ts';
import { gateEnvironment, runShell, type ShellResult } from './shell.ts';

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

/** Each of these is a step of the host's, so running one twice runs its command once. */
export interface GateActivities {
  runSetup(request: GateRequest): Promise<GateResult>;
  runGate(name: GateName, request: GateRequest): Promise<GateResult>;
  /** The test gate on `tree`, which is the request's commit with the tests as they were before it. */
  runEarlierTests(request: GateRequest, tree: string): Promise<GateResult>;
  updateLockfiles(request: FixRequest): Promise<FixResult>;
  /** Keeps what the fixer does to the files of the change, or with `everywhere` to any tracked file. */
  runLintFix(request: FixRequest, everywhere?: boolean): Promise<FixResult>;
}

export function gateActivities(host: WorkerContext): GateActivities {
  /** Runs `check` in a workspace, once the commit's dependencies are installed. */
  const withDependencies = <T extends GateResult>(
    { step, commit }: GateRequest,
    check: (setting: GateWorkspace) => Promise<T>,
  ): Promise<T | GateResult> =>
    host.once(step, async (work) => {
      const { installed, failure } = await work.site.dependencies.ensure(work, commit);
      return failure === undefined
        ? work.site.pool.use(work, (bench) => check({ work, bench, installed }))
        : judge('setup', { failure });
    });

  return {
    runSetup: ({ step, commit }) =>
      host.once(step, async (work) => judge('setup', await work.site.dependencies.ensure(work, commit))),

    runGate: (name, request) => withDependencies(request, (setting) => runGateCommand(setting, name, request)),

    async runEarlierTests({ step, since }, tree) {
      const { repository } = await host.resources(step);
      const made = await repository.git.commitTree(tree, [since], 'The change, with the earlier tests');
      const request = { step, since, commit: (await repository.adopt(made)).commit };
      return withDependencies(request, (setting) => runGateCommand(setting, 'test', request));
    },

    updateLockfiles: (request) =>
      host.once(request.step, (work) =>
        work.site.pool.use(work, async (bench) => {
          await bench.show(request.commit);
          const result = await work.site.dependencies.runWithRegistries(work, bench, {
            name: 'relock',
            script: work.config.relock ?? '',
          });
          if (result.failure) return judge('setup', result);
          // Some package managers write the registry's address into the lockfile, login and all.
          const { secrets } = await registrySettings(work.userEnv());
          return keepFixes({ work, bench }, request, isLockfile, secrets);
        }),
      ),

    runLintFix: (request, everywhere) =>
      withDependencies(request, async (setting) => {
        const result = await runGateCommand(setting, 'lint_fix', request);
        if (result.red) return result;
        const { repository } = setting.work.site;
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
  work: StepContext;
  bench: PooledWorkspace;
  installed?: Installed;
}

async function runGateCommand(
  { work, bench, installed }: GateWorkspace,
  name: GateName | 'lint_fix',
  request: GateRequest,
): Promise<GateResult> {
  const { gates } = work.config;
  const [changed] = await Promise.all([
    work.site.repository.changedFiles(request.since, request.commit),
    bench.show(request.commit),
  ]);
  const env = gateEnvironment(changed);
  const furniture = await bench.furnish(work, installed, 'gate');
  const run = (gate: typeof name): Promise<ShellResult> =>
    runShell(work, {
      name: gate,
      script: gates[gate] ?? `echo "fleet.yaml no longer has the ${gate} gate"; exit 1`,
      furniture,
      env,
    });

  // Later gates may read what the build wrote, and this workspace may not be the one that it passed in.
  if (name === 'build' || (gates.build && !bench.built)) {
    const build = judge('build', await run('build'));
    bench.built = !build.red;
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
  { work, bench }: GateWorkspace,
  request: FixRequest,
  mayChange: (path: string) => boolean,
  secrets: string[] = [],
): Promise<FixResult> {
  const { commit, since, message, step } = request;
  const leaks = await maskLeaks(work, bench, since, [...grantsOf(work).secrets, ...secrets]);
  const unstored = describeUnstored(leaks.filter(mayChange), []);
  if (unstored) return { red: { gate: 'scope', reason: unstored } };
  if (!(await bench.workspace.isEdited(bench.placed))) return {};
  const fixed = await bench.commit('fixed');
  const refused = describeUnstored(
    [],
    fixed.leftOut.filter(({ path }) => mayChange(path)),
  );
  if (refused) return { red: { gate: 'scope', reason: refused } };
  const changed = await work.site.repository.git.changedFiles(commit, fixed.commit);
  const kept = changed.filter(mayChange);
  const partial = kept.length < changed.length;
  if (kept.length === 0) return { partial };

  await bench.checkout(since);
  await bench.workspace.restore(commit);
  await bench.workspace.restore(fixed.commit, kept);
  const { leftOut, ...revision } = await bench.commit(message);
  await writeJson(work.host.root.job(step, 'change.json'), {
    base: since,
    commit: revision.commit,
  } satisfies SavedChange);
  return { fixed: revision, partial };
}
