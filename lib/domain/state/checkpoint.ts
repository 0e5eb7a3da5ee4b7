// How a workflow's state is kept in its history. Every later Fleet reads this, so these names never change.
import type { Batch } from '../records.ts';
import type { Operation } from './json-patch.ts';

/**
 * The version of all that a takeover reads: the state of epics and nodes, an attempt's progress, reports and commands.
 * Version 0 kept no checkpoints. To raise it, see "Change workflow state" in CONTRIBUTING.md.
 */
export const STATE_VERSION = 1;

/** The memo of an epic or a node, which a run passes on when it continues as new. */
export interface RunMemo {
  /** The workflow code that the run is under. */
  build: string;
  version: number;
}

/** The memo key that holds what a workflow task changed. A run's patches, applied in order to `{}`, are its state. */
export const CHECKPOINT_KEY = 'checkpoint';

export interface Checkpoint {
  version: number;
  patch: Operation[];
}

/** The memo key that holds what a workflow task has for the journal. */
export const JOURNAL_KEY = 'journal';

export interface JournalEntry {
  batches: Batch[];
  /** The run whose history has the batches before this run's. */
  previousRun?: string;
}
