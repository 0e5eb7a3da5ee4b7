import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Batch } from '../lib/domain/records.ts';
import { readDeferred, DEFERRED_FILE, type Deferred } from '../lib/root/journal-delay.ts';
import { writeJson } from '../lib/system/json-file.ts';
import type { Root } from '../lib/root/root.ts';
import type { Journal } from '../lib/journal/journal.ts';

export interface MirrorActivities {
  /** The journal ignores a batch whose number it has seen. */
  mirror(batch: Batch): Promise<void>;
}

/** Fleet's own commands hold the write lock for a few milliseconds, and that is not worth a record. */
const DEFER_AFTER_MS = 500;
const RETRY_MS = 100;
/** Once an attempt has started, more is sure to follow. Answering late gathers that into one batch, and costs no timer. */
const GATHER_MS = 500;

export function mirrorActivities(root: Root, journal: Journal): MirrorActivities {
  return {
    async mirror(batch) {
      const since = new Date();
      while (!tryToApply(batch)) {
        if (Date.now() - since.getTime() > DEFER_AFTER_MS && !readDeferred(root)) {
          const deferred: Deferred = { since: since.toISOString(), reason: 'Another process holds the write lock.' };
          await writeJson(root.file(DEFERRED_FILE), deferred);
        }
        await sleep(RETRY_MS);
      }
      if (batch.events.some(({ type }) => type === 'task_dispatched')) await sleep(GATHER_MS);
    },
  };

  function tryToApply(batch: Batch): boolean {
    const deferred = readDeferred(root);
    const applied = journal.unlessLocked(() => {
      journal.apply(batch);
      if (deferred) journal.recordDelay(batch.instanceId, deferred.since);
    });
    if (applied && deferred) rmSync(root.file(DEFERRED_FILE), { force: true });
    return applied;
  }
}
