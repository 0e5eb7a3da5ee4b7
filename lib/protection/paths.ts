// Paths from the top of the checkout, which is itself the empty path.
import picomatch from 'picomatch';

export const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);
export const folderOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));
export const child = (folder: string, name: string): string => (folder === '' ? name : `${folder}/${name}`);

/** Resolves a path against a folder. The list has one entry, or none if the path is outside the checkout. */
export function inside(folder: string, path: string): string[] {
  if (/^[/~]/.test(path)) return [];
  const parts: string[] = [];
  for (const part of `${folder}/${path}`.split('/')) {
    if (part === '..' && parts.pop() === undefined) return [];
    if (!['', '.', '..'].includes(part)) parts.push(part);
  }
  return [parts.join('/')];
}

export function matcher(globs: string[]): (path: string) => boolean {
  const matches = picomatch(globs.filter(Boolean), { dot: true, flags: 's' });
  return (path) => matches(path);
}

/** Sample projects and other people's code, which no runner takes for the project's own tests or settings. */
export function isSample(path: string): boolean {
  return /(?:^|\/)(?:_*fixtures?_*|testdata|__snapshots__|node_modules|vendor|third_party)\//.test(path);
}
