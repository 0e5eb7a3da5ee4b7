// From a run of any earlier version to a snapshot of this one.
import { STATE_VERSION } from '../../../lib/domain/state/checkpoint.ts';
import type { ReadRun, Run } from '../../temporal/history.ts';
import { readSnapshot, type Snapshot } from './snapshot.ts';
import { reconstructEpic } from './version-0/epic.ts';
import { reconstructNode } from './version-0/node.ts';

/** Entry N turns a snapshot of version N into one of version N + 1. Once released, an entry is never edited. */
export const MIGRATIONS: Record<number, (snapshot: Snapshot) => Snapshot> = {};

/** @param started The version that the run was started with. Its checkpoints say which one has run it. */
export async function migratedSnapshot(run: Run, started: number, read: ReadRun): Promise<Snapshot> {
  const version = run.checkpoints[0]?.version ?? started;
  if (version > STATE_VERSION)
    throw new Error(`its state has version ${version}, and this Fleet knows versions up to ${STATE_VERSION}`);

  // Version 0 kept no checkpoints, so its state is worked out from what it did. The result has version 1.
  const reconstruct = 'goal' in (run.input as object) ? reconstructEpic : reconstructNode;
  let snapshot: Snapshot = await (version === 0 ? reconstruct : readSnapshot)(run, read);
  for (let from = Math.max(version, 1); from < STATE_VERSION; from++) {
    const migrate = MIGRATIONS[from];
    if (!migrate) throw new Error(`this Fleet has no migration from state version ${from}`);
    snapshot = migrate(snapshot);
  }
  return snapshot;
}
