// Runs check scripts on a commit: an epic's checks, a task's check and a finding's repro.
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { CheckResult, CheckScript } from '../domain/epic/checks.ts';
import type { BlobId } from '../domain/ids.ts';
import { sha256 } from '../root/blobs.ts';
import type { StepContext } from '../steps/worker-context.ts';
import { removeTree, unlockParents } from '../system/remove-tree.ts';
import { isTaken, pathInside } from '../system/safe-path.ts';
import type { Mounts } from '../workspace/pooled-workspace.ts';
import { leftovers, scanTree } from '../workspace/tree/scan.ts';
import type { GateWorkspace } from './gate.ts';
import { withoutSource } from './hidden-source.ts';
import { runShell } from './run-command.ts';

export interface NamedScript {
  /** What its output is headed with. */
  name: string;
  script: BlobId;
}

/** One result for each, in order. They share one build. */
export async function runChecks(
  { context, pooled, installed }: GateWorkspace,
  commit: string,
  checks: NamedScript[],
): Promise<CheckResult[]> {
  const { build } = context.config.gates;
  const isHidden = checks.some(({ script }) => scriptOf(context, script).hidden);
  try {
    await (isHidden ? pooled.checkout(commit) : pooled.ensureCheckedOut(commit));
    // Like an agent, a hidden check gets caches as layers. So nothing that it compiles is left for an agent to find.
    const mounts = await pooled.prepareMounts(context, installed, isHidden ? 'agent' : 'gate');
    if (build && !pooled.built) {
      const { failure } = await runShell(context, { name: 'build', script: build, mounts });
      if (failure) return checks.map(() => ({ failure, answered: false }));
      pooled.built = true;
    }
    const results: CheckResult[] = [];
    for (const check of checks) results.push(await runCheck(context, mounts, check));
    return results;
  } finally {
    if (isHidden) await pooled.checkout(commit);
  }
}

/**
 * Runs one in a workspace that is built already. Its own files stand in for the commit's only meanwhile. What it adds
 * there or in its home is removed, so that the next one does not depend on which others ran before it.
 */
export async function runCheck(
  context: StepContext,
  mounts: Mounts,
  { name, script }: NamedScript,
): Promise<CheckResult> {
  const { run, files = {}, hidden } = scriptOf(context, script);
  const aside = `${mounts.workspace}.replaced`;
  const asideFor = (path: string): string => join(aside, sha256(path));
  const locate = (path: string): string | undefined => {
    unlockParents(mounts.workspace, path);
    return pathInside(mounts.workspace, path);
  };
  if (!Object.keys(files).every(locate))
    return { failure: `${name} cannot run, as a file or a link is in the way of its own`, answered: false };
  await removeTree(aside);
  const home = typeof mounts.home === 'string' ? mounts.home : mounts.home.scratch;
  const restores = await Promise.all([mounts.workspace, home].map(remember));
  try {
    for (const [path, text] of Object.entries(files)) {
      const target = join(mounts.workspace, path);
      for (const folder of [aside, dirname(target)]) mkdirSync(folder, { recursive: true });
      if (isTaken(target)) renameSync(target, asideFor(path));
      writeFileSync(target, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
    }
    const { failure, answered } = await runShell(context, { name, script: run, mounts });
    return { failure: failure && hidden ? withoutSource(failure, [run, ...Object.values(files)]) : failure, answered };
  } finally {
    for (const path of Object.keys(files)) {
      const target = locate(path);
      if (target) await removeTree(target);
      if (target && isTaken(asideFor(path)) && isTaken(dirname(target))) renameSync(asideFor(path), target);
    }
    for (const restore of restores) await restore();
  }
}

/** @returns A function that removes what the folder has gained since. */
async function remember(folder: string): Promise<() => Promise<void>> {
  const { found, repositories } = await scanTree(folder);
  return async () => {
    unlockParents(folder);
    for (const path of leftovers(await scanTree(folder), [...found.keys()]))
      if (!repositories.includes(path)) await removeTree(join(folder, path));
  };
}

const scriptOf = ({ worker }: StepContext, script: BlobId): CheckScript => worker.root.blobs.json(script);
