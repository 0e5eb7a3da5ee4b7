// One gate or fixer on one commit, in a workspace that has its dependencies.
import { describeUnstored, maskLeaks } from '../agents/turn/edits.ts';
import type { Revision } from '../domain/ids.ts';
import type { SavedChange, Step } from '../domain/job.ts';
import type { GateName, Red } from '../domain/policy.ts';
import { grantsOf } from '../sandbox/grants.ts';
import type { StepContext } from '../steps/worker-context.ts';
import { writeJson } from '../system/json-file.ts';
import { isAtOrUnder } from '../system/safe-path.ts';
import { treeChanges, writeTree } from '../vcs/objects.ts';
import type { PooledWorkspace } from '../workspace/pooled-workspace.ts';
import type { Installed } from '../workspace/setup/dependencies.ts';
import { gateEnvironment, runShell, type ShellResult } from './run-command.ts';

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

export interface GateWorkspace {
  context: StepContext;
  pooled: PooledWorkspace;
  installed?: Installed;
}

export async function runGateCommand(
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
    const build = gateResult('build', await run('build'));
    pooled.built = !build.red;
    if (name === 'build' || build.red) return build;
  }
  const result = await run(name);
  // A fixer also exits non-zero for problems that it cannot fix. Those are for the lint gate to report.
  if (name === 'lint_fix') return result.answered && gates.lint ? {} : gateResult('lint', result);
  return gateResult(name === 'test_quick' ? 'test' : name, result);
}

export function gateResult(gate: Red['gate'], { failure, ms }: { failure?: string; ms?: number }): GateResult {
  return failure === undefined ? { ms } : { red: { gate, reason: failure } };
}

/** Makes a commit of the agent's edits plus what a fixer did to the files that it may change. */
export async function keepFixes(
  { context, pooled }: GateWorkspace,
  request: FixRequest,
  mayChange: (path: string) => boolean,
  secrets: string[] = [],
): Promise<FixResult> {
  const { commit, since, message, step } = request;
  const leaks = await maskLeaks(context, pooled, since, [...grantsOf(context).secrets, ...secrets]);
  const unstored = describeUnstored(leaks.filter(mayChange), []);
  if (unstored) return { red: { gate: 'scope', reason: unstored } };
  if ((await pooled.workspace.editedFiles()).every((path) => isAtOrUnder(path, pooled.placed))) return {};
  const fixed = await pooled.commit('fixed');
  const lost = fixed.leftOut.filter(({ path }) => mayChange(path));
  const refused = describeUnstored([], lost);
  if (refused) return { red: { gate: 'scope', reason: refused } };
  const { git } = context.resources.repository;
  const changed = await treeChanges(git, commit, fixed.commit, '--no-renames');
  const kept = changed.filter(({ path }) => mayChange(path));
  const partial = kept.length < changed.length;
  if (kept.length === 0) return { partial };

  const tree = await writeTree(git, commit, new Map(kept.map(({ path, after }) => [path, after])));
  const saved: SavedChange = { base: since, commit: await git.commitTree(tree, [since], message) };
  await writeJson(context.worker.root.job(step, 'change.json'), saved);
  return { fixed: { commit: saved.commit, tree }, partial };
}
