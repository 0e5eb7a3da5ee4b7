import { setTimeout as sleep } from 'node:timers/promises';
import { outsideMerge } from '../../workers/supervisor/outside-merge.ts';
import { type EpicRecord, isClosed, isWaitingOrClosed } from '../domain/records.ts';
import { FleetError } from '../errors.ts';
import { readJournalDelay } from '../root/journal-delay.ts';
import { readSupervisorInfo } from '../root/supervisor-info.ts';
import type { ClientContext } from './context.ts';

const POLL_MS = 50;

/** Waits until an epic needs the user or ends. The journal may lag, so the workflow has to confirm that. */
export async function followEpic(context: ClientContext, first: EpicRecord): Promise<EpicRecord> {
  if (isClosed(first.state)) return first;
  const { id, instanceId } = first;
  const client = await context.client();
  const { root, journal } = context;
  const watcher = await context.callbacks.watchEpic?.(first);
  let recorded = first;
  let revision: number | undefined;
  try {
    for (; ; await sleep(POLL_MS)) {
      await client.connection.ensureAttached();
      const stuck = readSupervisorInfo(root)?.stuck[id];
      if (stuck) throw new FleetError(`The workflow of ${id} is stuck: ${stuck}`, 'See where: fleet status');
      if (journal.revision !== revision) {
        revision = journal.revision;
        recorded = journal.find('epic', instanceId, id) ?? recorded;
      }
      watcher?.update(recorded);
      if (!isWaitingOrClosed(recorded.state) && !readJournalDelay(root)) continue;

      const epic = await client.epic(id);
      const merged = await outsideMerge(root, epic);
      if (merged) await client.command(epic, merged.command, merged.id);
      else if (isWaitingOrClosed(epic.state)) return epic;
    }
  } finally {
    watcher?.close();
  }
}
