import { readJson } from '../system/json-file.ts';
import type { Root } from './root.ts';

/** Says that the journal is behind. It is a file because the journal is what cannot be written. */
export interface Deferred {
  since: string;
  reason: string;
}

export const DEFERRED_FILE = 'store-deferred.json';

export const readDeferred = (root: Root): Deferred | undefined => readJson<Deferred>(root.file(DEFERRED_FILE));
