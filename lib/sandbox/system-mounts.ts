import { accessSync, constants, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Mount, show } from './mounts.ts';

// Not `/`: a unix socket stays connectable under a read-only mount.
const SYSTEM = [
  ...['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32', '/etc', '/opt'],
  ...['/nix/store', '/gnu/store', '/sys/devices/system/cpu'],
];

export const systemMounts = (): Mount[] => SYSTEM.flatMap(show);

/** What this user can read in a folder and other users cannot. In /etc, for root: password hashes, keys, sudoers. */
export function privatePaths(folder: string): string[] {
  if (!can(folder, constants.R_OK | constants.X_OK)) return [];
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    const stats = entry.isSymbolicLink() ? undefined : lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return [];
    if (stats.mode & constants.S_IROTH) return stats.isDirectory() ? privatePaths(path) : [];
    return can(path, stats.isDirectory() ? constants.X_OK : constants.R_OK) ? [path] : [];
  });
}

export function can(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}
