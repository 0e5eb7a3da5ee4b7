// The journal only mirrors. Every batch that it ever got is in Temporal's history.
import { existsSync, renameSync, rmSync } from 'node:fs';
import type { Client } from '@temporalio/client';
import type { Batch } from '../../../lib/domain/records.ts';
import { Journal } from '../../../lib/journal/journal.ts';
import type { Root } from '../../../lib/root/root.ts';
import { syncHistory } from '../../../lib/root/sync-history.ts';
import { listRuns, runReader } from '../../temporal/history.ts';

const COMPANIONS = ['-wal', '-shm'];

/** Moves a journal out of the way, so that the next supervisor makes a new one. None may be running. */
export function setJournalAside(root: Root): string | undefined {
  // After a rebuild that was cut short, the copy that it set aside is the only one.
  if (!Journal.exists(root.journal)) return undefined;
  const aside = `${root.journal}.replaced`;
  for (const suffix of ['', ...COMPANIONS]) rmSync(aside + suffix, { force: true });
  // Until the journal itself has moved, it must keep its log.
  const present = ['', ...COMPANIONS].filter((suffix) => existsSync(root.journal + suffix));
  for (const suffix of present) renameSync(root.journal + suffix, aside + suffix);
  return aside;
}

/** Rebuilds the journal if it is missing. It appears whole or not at all. */
export async function restoreJournal(root: Root, client: Client): Promise<void> {
  if (Journal.exists(root.journal)) return;
  const draft = `${root.journal}.draft`;
  for (const path of [draft, ...COMPANIONS.flatMap((suffix) => [draft + suffix, root.journal + suffix])])
    rmSync(path, { force: true });
  const journal = Journal.open(':memory:');
  for await (const batch of batchesInHistory(root, client)) {
    // What `fleet gc` has removed stays removed.
    if (existsSync(root.instance(batch.instanceId))) journal.apply(batch);
  }
  salvageOutbox(`${root.journal}.replaced`, journal);
  await syncHistory(root.path);
  journal.saveAs(draft);
  journal.close();
  renameSync(draft, root.journal);
}

async function* batchesInHistory(root: Root, client: Client): AsyncGenerator<Batch> {
  const read = runReader(root, client);
  const runs = await listRuns(root, client, "WorkflowType IN ('epic', 'node')");
  for (const { workflowId, runId } of runs.sort((a, b) => a.startTime.getTime() - b.startTime.getTime())) {
    const { activities = [], batches = [] } = (await read(workflowId, runId)) ?? {};
    // Fleet 0.1.0 wrote each batch with an activity.
    for (const { name, args } of activities) if (name === 'mirror' && args[0]) yield args[0] as Batch;
    yield* batches;
  }
}

/** The outbox is the one thing that history does not have. */
function salvageOutbox(path: string, journal: Journal): void {
  try {
    const old = Journal.read(path);
    for (const entry of old.outbox()) journal.addToOutbox(entry);
    old.close();
  } catch {
    // It is too damaged to read, and stays where it is for a person.
  }
}
