// Copies batches from workflow histories into the journal. The journal ignores a batch whose number it has seen, so
// reading a history twice is harmless.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import type { Logger } from '@temporalio/worker';
import { epicWorkflowId, mailboxWorkflowId } from '../../../lib/domain/ids.ts';
import type { Batch } from '../../../lib/domain/records.ts';
import { messageOf, withHint } from '../../../lib/errors.ts';
import type { Journal } from '../../../lib/journal/journal.ts';
import { JOURNAL_DELAY_FILE, type JournalDelay, readJournalDelay } from '../../../lib/root/journal-delay.ts';
import type { Root } from '../../../lib/root/root.ts';
import { syncHistory } from '../../../lib/root/sync-history.ts';
import { writeJson } from '../../../lib/system/json-file.ts';
import { readEntries } from '../../temporal/history.ts';
import { isNotFound, unlessMissing } from '../../temporal/not-found.ts';
import { openWorkflowIds } from '../open-work.ts';

/** Fleet's own commands hold the write lock for a few milliseconds, and that is not worth a record. */
const DEFER_AFTER_MS = 500;
const WRITE_RETRY_MS = 100;
const ERROR_RETRY_MS = 500;
/** Once an attempt has started, more is sure to follow. Waiting gathers that into one read and one transaction. */
const GATHER_MS = 250;

export class JournalFollower {
  private readonly following = new Set<string>();
  private waiting = 0;

  constructor(
    private readonly root: Root,
    private readonly journal: Journal,
    private readonly client: Client,
    private readonly log: Logger,
  ) {}

  /** Whether a batch waits to be written. */
  get isBehind(): boolean {
    return this.waiting > 0;
  }

  /** At a start, follows all that the supervisor before may have left unwritten. */
  async catchUp(): Promise<void> {
    const { root, journal } = this;
    // If the journal is still behind, the next write says so again.
    rmSync(root.file(JOURNAL_DELAY_FILE), { force: true });
    for (const workflowId of await openWorkflowIds(root, this.client)) void this.follow(workflowId);
    // What began and ended while the journal was locked has left only its folder, whose name starts with its own.
    const folders = existsSync(root.file('projects')) ? readdirSync(root.file('projects')) : [];
    for (const name of folders.filter((instanceId) => journal.lastBatch(instanceId) === 0)) {
      void this.follow(mailboxWorkflowId(root.identity.id, name));
      void this.follow(epicWorkflowId(root.identity.id, name.replace(/-\w+$/, '')));
    }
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
        if (!hasFailed) this.log.debug('A history could not be read, and will be tried again', { workflowId, error });
      }
    }
  }

  private async copy(workflowId: string, runId: string, isOpen: boolean): Promise<void> {
    for await (const entries of readEntries(this.root, this.client, { workflowId, runId })) {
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
    const fresh = batches.filter(({ instanceId, number }) => number > this.journal.lastBatch(instanceId));
    if (fresh.length === 0) return;
    this.waiting++;
    for (const since = new Date(); ; await sleep(WRITE_RETRY_MS)) {
      const reason = await syncHistory(this.root.path).then(() => this.tryToWrite(fresh), withHint);
      if (reason === undefined) break;
      if (readJournalDelay(this.root) || Date.now() - since.getTime() < DEFER_AFTER_MS) continue;
      const delay: JournalDelay = { since: since.toISOString(), reason };
      // On a full disk this fails too.
      await writeJson(this.root.file(JOURNAL_DELAY_FILE), delay).catch(() => undefined);
    }
    this.waiting--;
  }

  /** @returns Why it could not, if so. */
  private tryToWrite(batches: Batch[]): string | undefined {
    const { root, journal } = this;
    const delay = readJournalDelay(root);
    try {
      const isWritten = journal.unlessLocked(() => {
        for (const batch of batches) journal.apply(batch);
        if (delay && batches[0]) journal.recordDelay(batches[0].instanceId, delay.since);
      });
      if (!isWritten) return 'Another process holds the write lock, and work goes on.';
    } catch (error) {
      return messageOf(error);
    }
    if (delay) rmSync(root.file(JOURNAL_DELAY_FILE), { force: true });
    return undefined;
  }
}
