import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf } from '../errors.ts';

/** The embedded server's database, in the root's folder `temporal`. */
export const HISTORY_DATABASE = 'history.sqlite';

/**
 * Waits until all that the embedded server has committed is on disk. The server itself does not, since it commits some
 * twenty times for each task. So call this before anything is done or said that a loss of power must not leave without its cause.
 */
export async function syncHistory(rootPath: string): Promise<void> {
  const log = await open(join(rootPath, 'temporal', `${HISTORY_DATABASE}-wal`)).catch((error: unknown) => {
    // The server is another, or has ended cleanly.
    if (codeOf(error) !== 'ENOENT') throw error;
  });
  await log?.datasync().finally(() => log.close());
}
