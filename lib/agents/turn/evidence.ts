// The screenshots and logs that the verifier leaves in its workspace, kept for a person to look at.
import { lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mask } from '../../secrets/masking.ts';
import type { StepContext } from '../../steps/worker-context.ts';
import { unlockParents } from '../../system/remove-tree.ts';
import type { PooledWorkspace } from '../../workspace/pooled-workspace.ts';
import { asBytes } from './edits.ts';

export const EVIDENCE_FOLDER = 'fleet-evidence';
const MAX_BYTES = 50 * 2 ** 20;

/** Copies the plain files at the top of the folder to `evidence/` in the job's. A link could lead anywhere on the host. */
export function keepEvidence({ worker, step }: StepContext, { workspace }: PooledWorkspace, secrets: string[]): void {
  const [source, target] = [join(workspace.path, EVIDENCE_FOLDER), worker.root.job(step, 'evidence')];
  mkdirSync(target, { recursive: true });
  unlockParents(workspace.path, `${EVIDENCE_FOLDER}/any`);
  if (!lstatSync(source, { throwIfNoEntry: false })?.isDirectory()) return;
  let room = MAX_BYTES;
  for (const name of readdirSync(source)) {
    const found = lstatSync(join(source, name), { throwIfNoEntry: false });
    if (!found?.isFile() || found.size > room || !(found.mode & 0o400)) continue;
    room -= found.size;
    writeFileSync(join(target, name), mask(readFileSync(join(source, name), 'latin1'), secrets.map(asBytes)), 'latin1');
  }
}
