import { lstatSync } from 'node:fs';
import { join } from 'node:path';

/**
 * The path of `relative` under a folder that an agent could write, or undefined if the way there leads through
 * anything but real folders. Its last part may still be a link. It is safe only while nothing runs in that folder.
 */
export function pathInside(folder: string, relative: string): string | undefined {
  const parts = relative.split('/').filter(Boolean);
  if (parts.includes('..')) return undefined;
  for (let depth = 1; depth < parts.length; depth++) {
    const found = lstatSync(join(folder, ...parts.slice(0, depth)), { throwIfNoEntry: false });
    if (!found) break;
    if (!found.isDirectory()) return undefined;
  }
  return join(folder, ...parts);
}

/** Whether a relative path is one of `others`, or lies beneath one. */
export const isAtOrUnder = (path: string, others: string[]): boolean =>
  others.some((other) => `${path}/`.startsWith(`${other}/`));

export function isTaken(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}
