// Apart from specs.ts, whose library `fleet status` should not have to load.
import type { CheckDraft, CheckScript, PlannedCheck } from '../domain/epic/checks.ts';
import type { Blobs } from './blobs.ts';

/** The reverse of `storeChecks`. */
export const loadCheck = (blobs: Blobs, { id, about, script }: CheckDraft): PlannedCheck => ({
  id,
  about,
  ...blobs.json<CheckScript>(script),
});
