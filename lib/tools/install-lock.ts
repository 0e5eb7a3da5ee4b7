// Installers take turns, so that ten of them download once. Only speed depends on it: see install.ts.
import { lstat, readlink, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../errors.ts';

const POLL = 100;
/** A process id can be reused, so an old claim is not believed. */
const LONGEST_TURN = 10 * 60_000;

export async function withInstallLock<T>(folder: string, onWait: () => void, work: () => Promise<T>): Promise<T> {
  const claim = join(folder, 'installing');
  let announced = false;
  while (!(await take(claim))) {
    const holder = await Promise.all([readlink(claim), lstat(claim)]).catch(() => undefined);
    if (holder && (!isAlive(Number(holder[0])) || Date.now() - holder[1].mtimeMs > LONGEST_TURN)) {
      await rm(claim, { force: true });
    } else if (!announced) {
      announced = true;
      onWait();
    }
    await sleep(POLL);
  }
  try {
    return await work();
  } finally {
    await rm(claim, { force: true });
  }
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

async function take(claim: string): Promise<boolean> {
  try {
    await symlink(String(process.pid), claim);
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  }
}
