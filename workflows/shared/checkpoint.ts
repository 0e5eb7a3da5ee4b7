// A workflow task ends by writing to history whatever it changed in the state, or has for the journal. Temporal
// commits that together with the task's effects, so another build can go on from exactly there, and the journal shows
// nothing that did not happen.
import { defaultPayloadConverter } from '@temporalio/common';
import type { WorkflowInterceptors } from '@temporalio/workflow';
import {
  type Checkpoint,
  CHECKPOINT_KEY,
  JOURNAL_KEY,
  type JournalEntry,
  STATE_VERSION,
} from '../../lib/domain/state/checkpoint.ts';
import { applyPatch, diff } from '../../lib/domain/state/json-patch.ts';

// Every run has its own copy of a module.
let readState = (): object => ({});
let takeJournalEntry: (() => JournalEntry) | undefined;
const written = {};

/** Says what this run's checkpoints hold from now on. It must be plain JSON data. */
export function keepCheckpoints(state: () => object, journal?: () => JournalEntry): void {
  readState = state;
  takeJournalEntry = journal;
}

export function interceptors(): WorkflowInterceptors {
  return {
    internals: [
      {
        // Only here has every routine of the workflow stopped, so that no half of a change is written.
        concludeActivation({ commands }, next) {
          const answers = commands.filter(({ respondToQuery }) => respondToQuery).length;
          // A query reaches even a run whose replay was stopped halfway. The SDK would shut its worker down for this mix.
          if (answers > 0 && answers < commands.length) throw new Error('The replay of this run was cut short.');
          if (answers > 0) return next({ commands });
          const entry = takeJournalEntry?.();
          const checkpoint: Checkpoint = { version: STATE_VERSION, patch: diff(written, readState()) };
          if (checkpoint.patch.length === 0 && !entry?.batches.length) return next({ commands });
          applyPatch(written, checkpoint.patch);
          const fields = {
            [CHECKPOINT_KEY]: defaultPayloadConverter.toPayload(checkpoint),
            ...(entry && { [JOURNAL_KEY]: defaultPayloadConverter.toPayload(entry) }),
          };
          return next({ commands: [{ modifyWorkflowProperties: { upsertedMemo: { fields } } }, ...commands] });
        },
      },
    ],
  };
}
