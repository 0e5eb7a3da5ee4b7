import { statfsSync } from 'node:fs';
import { FleetError } from '../core/errors.ts';

const FULL_BELOW_BYTES = 32 * 1024 * 1024;

export function diskFull(folder: string): FleetError {
  return new FleetError(
    `The disk that holds ${folder} is full.`,
    'Free some space: fleet gc removes what closed epics left.',
  );
}

/** Called before anyone is blamed for a red result, since on a full disk everything is red. */
export function requireDiskSpace(folder: string): void {
  const { bavail, bsize } = statfsSync(folder);
  if (bavail * bsize < FULL_BELOW_BYTES) throw diskFull(folder);
}
