// Paths from the top of the checkout, which is itself the empty path.
import { posix } from 'node:path';
import picomatch from 'picomatch';

export const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);
export const folderOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));
export const child = (folder: string, name: string): string => (folder === '' ? name : `${folder}/${name}`);

/** Resolves a path against a folder. The list has one entry, or none if the path is outside the checkout. */
export function inside(folder: string, path: string): string[] {
  const resolved = posix.join('.', folder, path, '.');
  return /^[/~]/.test(path) || /^\.\.(?:\/|$)/.test(resolved) ? [] : [resolved === '.' ? '' : resolved];
}

export function matcher(globs: string[], ignore: string[] = []): (path: string) => boolean {
  const [matches, isIgnored] = [anyOf(globs), anyOf(ignore)];
  return (path) => path !== '' && matches(path) && !isIgnored(path);
}

/** As picomatch would answer, but with one expression for all globs, which counts where every path of a tree is tried. */
function anyOf(globs: string[]): (path: string) => boolean {
  const literal = new Set(globs.filter(Boolean));
  const sources = [...literal].map((glob) => picomatch.makeRe(glob, { dot: true, flags: 's' }).source);
  const expression = new RegExp(sources.join('|') || '$^', 's');
  return (path) => literal.has(path) || expression.test(path);
}

/** Sample projects and other people's code, which no runner takes for the project's own tests or settings. */
export function isSample(path: string): boolean {
  return /(?:^|\/)(?:_*fixtures?_*|testdata|__snapshots__|node_modules|vendor|third_party)\//.test(path);
}
