import { randomBytes } from 'node:crypto';
import { statfsSync, statSync, truncateSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { FleetError } from '../errors.ts';

const MiB = 1024 * 1024;
const FULL_BELOW_BYTES = 32 * MiB;
/** Too little to make a full disk look usable again. */
const RESERVE_BYTES = 16 * MiB;
/** The reserve is released in slices, or the first program to write would take it all. */
const SLICE_BYTES = 2 * MiB;
const WATCH_MS = 100;

export function diskFull(folder: string): FleetError {
  return new FleetError(
    `The disk that holds ${folder} is full.`,
    'Free some space: fleet gc removes what closed epics left.',
  );
}

/** Call it before a failure is charged to a task, since everything fails on a full disk. */
export function requireDiskSpace(folder: string): void {
  if (freeBytes(folder) < FULL_BELOW_BYTES) throw diskFull(folder);
}

/** Reserves some space, and releases it when the disk fills. With no space at all, Temporal could not record the pause. */
export function keepReserve(folder: string): void {
  const reserve = join(folder, 'reserve');
  const adjust = async (): Promise<void> => {
    const [free, held] = [freeBytes(folder), statSync(reserve, { throwIfNoEntry: false })?.size ?? 0];
    if (free < SLICE_BYTES / 2) truncateSync(reserve, Math.max(0, held - SLICE_BYTES));
    // Zeros would take no room where the file system compresses.
    else if (free > FULL_BELOW_BYTES + 2 * RESERVE_BYTES && held < RESERVE_BYTES)
      await writeFile(reserve, Array<Buffer>(RESERVE_BYTES / MiB).fill(randomBytes(MiB)));
  };
  const tick = (): void =>
    void adjust()
      .catch(() => undefined)
      .then(() => setTimeout(tick, WATCH_MS).unref());
  tick();
}

function freeBytes(folder: string): number {
  const { bavail, bsize } = statfsSync(folder);
  return bavail * bsize;
}
