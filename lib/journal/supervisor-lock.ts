import { FleetError } from '../errors.ts';
import { isDamaged, isLocked, openDatabase } from './database.ts';

export interface SupervisorLock {
  release(): void;
}

/**
 * Takes a lock that the kernel holds for exactly as long as this process lives, however slow or suspended it is.
 * SQLite is how Node gets such a lock. Keep the result reachable: collecting it would release the lock.
 */
export function takeSupervisorLock(path: string): SupervisorLock | undefined {
  const db = openDatabase(path, { timeout: 0 });
  try {
    // A reserved lock has one winner. Racing for an exclusive one can leave every process a loser.
    db.exec('PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE');
    return { release: () => db.close() };
  } catch (error) {
    db.close();
    if (isLocked(error)) return undefined;
    if (isDamaged(error))
      throw new FleetError(`The lock file ${path} is damaged.`, 'It holds no data, so delete it.', { cause: error });
    throw error;
  }
}
