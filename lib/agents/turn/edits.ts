import { existsSync, lstatSync, readFileSync, writeFileSync } from 'node:fs';
import { LIMITS } from '../../config/limits.ts';
import type { Fingerprint, SavedChange } from '../../domain/job.ts';
import { grantsOf } from '../../sandbox/grants.ts';
import { recognize } from '../../secrets/fingerprints.ts';
import { mask } from '../../secrets/masking.ts';
import type { StepContext } from '../../steps/worker-context.ts';
import { writeJson } from '../../system/json-file.ts';
import { isAtOrUnder, pathInside } from '../../system/safe-path.ts';
import type { PooledWorkspace } from '../../workspace/pooled-workspace.ts';
import type { LeftOut } from '../../workspace/tree/left-out.ts';
import type { Committed } from '../../workspace/tree/workspace.ts';

/** Commits what the agent wrote, unless the crash that left this workspace came just after that commit. */
export async function saveEdits(
  context: StepContext,
  pooled: PooledWorkspace,
  base: string,
  message: string,
  crashed: boolean,
  scope?: string[],
): Promise<Committed> {
  await pooled.removeMounts();
  if (crashed) await pooled.workspace.recover(base);
  const committed = await pooled.commit(message, scope);
  const file = context.worker.root.job(context.step, 'change.json');
  // A turn that starts again after a crash, and writes nothing, must not hide what its first start wrote.
  const isEmpty = existsSync(file) && committed.tree === (await context.resources.repository.revision(base)).tree;
  if (!isEmpty) await writeJson(file, { base, commit: committed.commit } satisfies SavedChange);
  return committed;
}

/** Keeps the edits of a turn that will not go on from them, for `fleet diff` to show. */
export async function saveInterruptedEdits(
  context: StepContext,
  pooled: PooledWorkspace,
): Promise<SavedChange | undefined> {
  const base = pooled.mark?.base;
  if (!base) return undefined;
  const env = Object.values(context.config.agents).flatMap((agent) => agent.env);
  await maskLeaks(context, pooled, base, grantsOf(context, { env, network: [] }).secrets, pooled.mark?.fingerprints);
  return { base, commit: (await saveEdits(context, pooled, base, 'interrupted', true)).commit };
}

/** Why a commit is not all that the agent wrote, if it is not. */
export function describeUnstored(leaks: string[], leftOut: LeftOut[]): string | undefined {
  const problems = [
    ...leaks.map((path) => `${path}: it holds a credential that was granted to the sandbox`),
    ...leftOut.map(({ path, why }) => `${path}: ${why}`),
  ];
  return problems.length > 0 ? ['scope: these cannot be committed', ...problems.slice(0, 20)].join('\n') : undefined;
}

/** Masks secrets in the edited files before jj sees them, so that not even the private repository holds one. */
export async function maskLeaks(
  { resources }: StepContext,
  pooled: PooledWorkspace,
  base: string,
  known: string[],
  earlier: Fingerprint[] = [],
): Promise<string[]> {
  if (known.length + earlier.length === 0) return [];
  const leaks: string[] = [];
  for (const path of await pooled.workspace.editedFiles()) {
    if (isAtOrUnder(path, pooled.placed)) continue;
    const file = pathInside(pooled.workspace.path, path);
    const found = file && lstatSync(file, { throwIfNoEntry: false });
    if (!found || !found.isFile() || found.size > LIMITS.newFileBytes) continue;
    const bytes = readFileSync(file);
    const text = bytes.toString('latin1');
    const secrets = [...known, ...recognize(bytes, earlier)];
    const fresh: string[] = [];
    for (const secret of new Set(secrets.filter((value) => mask(text, [asBytes(value)]) !== text))) {
      // A value that the user has committed themselves is no secret.
      if (!(await resources.repository.git.holdsText(base, secret))) fresh.push(asBytes(secret));
    }
    if (fresh.length === 0) continue;
    writeFileSync(file, mask(text, fresh), 'latin1');
    leaks.push(path);
  }
  return leaks;
}

/** Files are read as latin1, which keeps every byte. This is how a text in UTF-8 then looks. */
export const asBytes = (text: string): string => Buffer.from(text).toString('latin1');
