import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf, FleetError, messageOf } from '../errors.ts';

/** The embedded server's database, in the root's folder `temporal`. */
export const HISTORY_DATABASE = 'history.sqlite';

/** Whether the server leaves syncing to the supervisor. On macOS, one sync by Node takes longer than many by SQLite. */
export const DEFERS_SYNC = process.platform === 'linux';

/** Linux reports a failed write once, and a later sync succeeds without having made up for it. */
let failure: FleetError | undefined;

/**
 * Waits until all that the embedded server has committed is on disk, which is some twenty commits for each task.
 * Call it before anything is done or said that a loss of power must not leave without its cause.
 */
export async function syncHistory(rootPath: string): Promise<void> {
  if (!DEFERS_SYNC) return;
  const log = await open(join(rootPath, 'temporal', `${HISTORY_DATABASE}-wal`)).catch((error: unknown) => {
    // The server is another, or has ended cleanly.
    if (codeOf(error) !== 'ENOENT') throw error;
  });
  await log?.datasync().catch((error: unknown) => {
    failure ??= new FleetError(
      `Temporal's history did not reach the disk, so the supervisor does nothing more: ${messageOf(error)}`,
      'Check the disk, and then start a new one: fleet down && fleet up',
    );
  });
  await log?.close();
  requireNoFailedSync();
}

export function requireNoFailedSync(): void {
  if (failure) throw failure;
}
