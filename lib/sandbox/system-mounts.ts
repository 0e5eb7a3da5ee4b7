import { accessSync, constants, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Mount, show } from './mounts.ts';

// Not `/`: a unix socket stays connectable under a read-only mount.
const LINUX = [
  ...['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32', '/etc', '/opt'],
  ...['/nix/store', '/gnu/store', '/sys/devices/system/cpu'],
];

// Not all of /System, which holds every user's files under /System/Volumes/Data.
const MACOS = [
  ...['/usr', '/bin', '/sbin', '/etc', '/opt', '/nix/store'],
  ...['Library', 'Cryptexes', 'iOSSupport', 'Volumes/Preboot/Cryptexes'].map((name) => `/System/${name}`),
  ...['Apple', 'Developer', 'Frameworks', 'Java', 'Perl', 'Python', 'Ruby'].map((name) => `/Library/${name}`),
  ...['Logging', '.GlobalPreferences.plist', 'com.apple.dt.Xcode.plist'].map((name) => `/Library/Preferences/${name}`),
  '/Library/Application Support/ClaudeCode',
  ...['/var/select', '/var/db/timezone', '/var/db/xcode_select_link'],
];

export const systemMounts = (): Mount[] => (process.platform === 'darwin' ? MACOS : LINUX).flatMap(show);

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
