// Copies batches from workflow histories into the journal. The journal ignores a batch whose number it has seen, so
// reading a history twice is harmless.
import { existsSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import type { Logger } from '@temporalio/worker';
import type { Batch } from '../../../lib/domain/records.ts';
import type { Journal } from '../../../lib/journal/journal.ts';
import { type JournalDelay, JOURNAL_DELAY_FILE, readJournalDelay } from '../../../lib/root/journal-delay.ts';
import type { Root } from '../../../lib/root/root.ts';
import { writeJson } from '../../../lib/system/json-file.ts';
import { RootCodec } from '../../temporal/codec.ts';
import { isNotFound, unlessMissing } from '../../temporal/not-found.ts';
import { entryReader, type ReadEntries } from './entries.ts';

/** Fleet's own commands hold the write lock for a few milliseconds, and that is not worth a record. */
const DEFER_AFTER_MS = 500;
const LOCKED_RETRY_MS = 100;
const ERROR_RETRY_MS = 500;
/** Once an attempt has started, more is sure to follow. Waiting gathers that into one read and one transaction. */
const GATHER_MS = 250;

export class JournalFollower {
  private readonly following = new Set<string>();
  private readonly readEntries: ReadEntries;

  constructor(
    private readonly root: Root,
    private readonly journal: Journal,
    private readonly client: Client,
    private readonly log: Logger,
  ) {
    this.readEntries = entryReader(client, new RootCodec(root));
  }

  /** Follows a run until it closes. By default, that is the workflow's latest. */
  async follow(workflowId: string, runId?: string): Promise<void> {
    for (let hasFailed = false; ; hasFailed = true, await sleep(ERROR_RETRY_MS)) {
      try {
        const run = await this.client.workflow.getHandle(workflowId, runId).describe();
        if (this.following.has(run.runId)) return;
        this.following.add(run.runId);
        const isOpen = run.status.name === 'RUNNING';
        return await this.copy(workflowId, run.runId, isOpen).finally(() => this.following.delete(run.runId));
      } catch (error) {
        if (isNotFound(error)) return;
        if (!hasFailed) this.log.debug('The journal is behind, and will be tried again', { workflowId, error });
      }
    }
  }

  private async copy(workflowId: string, runId: string, isOpen: boolean): Promise<void> {
    for await (const entries of this.readEntries(workflowId, runId)) {
      const batches = entries.flatMap((entry) => entry.batches);
      const [first] = batches;
      if (!first) continue;
      // A query can bring up a closed run again, and what `fleet gc` has removed stays removed.
      if (!isOpen && !existsSync(this.root.instance(first.instanceId))) return;
      const { previousRun } = entries[0] ?? {};
      if (previousRun && first.number > this.journal.lastBatch(first.instanceId) + 1)
        await this.copy(workflowId, previousRun, true).catch(unlessMissing);
      await this.write(batches);
      if (batches.at(-1)?.events.some(({ type }) => type === 'task_dispatched')) await sleep(GATHER_MS);
    }
  }

  /** A write that waited for the lock would stop every heartbeat, so this tries again instead. */
  private async write(batches: Batch[]): Promise<void> {
    const { root, journal } = this;
    const fresh = batches.filter(({ instanceId, number }) => number > journal.lastBatch(instanceId));
    const [first] = fresh;
    if (!first) return;
    for (const since = new Date(); ; await sleep(LOCKED_RETRY_MS)) {
      const deferred = readJournalDelay(root);
      const isWritten = journal.unlessLocked(() => {
        for (const batch of fresh) journal.apply(batch);
        if (deferred) journal.recordDelay(first.instanceId, deferred.since);
      });
      if (isWritten) return deferred && rmSync(root.file(JOURNAL_DELAY_FILE), { force: true });
      if (deferred || Date.now() - since.getTime() < DEFER_AFTER_MS) continue;
      const delay: JournalDelay = { since: since.toISOString(), reason: 'Another process holds the write lock.' };
      await writeJson(root.file(JOURNAL_DELAY_FILE), delay);
    }
  }
}
