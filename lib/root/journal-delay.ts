import { readJson } from '../system/json-file.ts';
import type { Root } from './root.ts';

/** Says that the journal is behind. It is a file because the journal is what cannot be written. */
export interface JournalDelay {
  since: string;
  reason: string;
}

export const JOURNAL_DELAY_FILE = 'store-deferred.json';

export const readJournalDelay = (root: Root): JournalDelay | undefined =>
  readJson<JournalDelay>(root.file(JOURNAL_DELAY_FILE));
