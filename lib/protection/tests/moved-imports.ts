/** Points the imports of an earlier test at where a change has moved their files. */
import { posix } from 'node:path';
import { folderOf, inside } from '../paths.ts';
import { languageOf } from './test-files.ts';

const withoutExtension = (path: string): string => path.replace(/(?:\/(?:index|__init__))?\.\w+$/, '');

/**
 * @param from Where the text was.
 * @param to Where it is to be.
 * @param moves The new path of each file that is no longer at its old one.
 */
export function followMoves(text: string, from: string, to: string, moves: Map<string, string>): string {
  if (moves.size === 0) return text;
  if (languageOf(from) === 'javascript') return followRelative(text, from, to, moves);
  const separator = from.endsWith('.go') ? '/' : '.';
  let result = text;
  for (const [old, now] of renamedModules(moves, separator)) {
    const name = old.replace(/[^\w]/g, '\\$&');
    // A name of one word could be anything, outside an import.
    const before =
      separator === '/' ? '(?<=^.*"[^"\\n]*/)' : old.includes('.') ? '(?<![\\w.])' : '(?<=^(?:from|import) )';
    result = result.replace(
      new RegExp(`(?=${name})${before}${name}${separator === '/' ? '(?=")' : '\\b'}`, 'gm'),
      () => now,
    );
  }
  return result;
}

function followRelative(text: string, from: string, to: string, moves: Map<string, string>): string {
  const modules = new Map([...moves].map(([old, now]) => [withoutExtension(old), withoutExtension(now)]));
  return text.replace(
    /(?<=(?:\bfrom|\bimport|(?:require|import|[mM]ock|Actual)\()\s*["'])\.\.?\/[^"'\n]*/g,
    (specifier) => {
      const [path] = inside(folderOf(from), specifier);
      if (path === undefined) return specifier;
      // TypeScript imports a.ts as a.js, and an extension can be left out.
      const module = modules.has(path) ? path : withoutExtension(path);
      const moved = modules.get(module);
      if (moved === undefined && folderOf(from) === folderOf(to)) return specifier;
      const target = moves.get(path) ?? (moved === undefined ? path : moved + path.slice(module.length));
      return posix.relative(`/${folderOf(to)}`, `/${target}`).replace(/^(?!\.\.\/)/, './');
    },
  );
}

/** What an import calls the moved files: a module in Python and on the JVM, a folder in Go. */
function renamedModules(moves: Map<string, string>, separator: string): Map<string, string> {
  const moduleOf = (path: string): string =>
    separator === '/'
      ? folderOf(path)
      : withoutExtension(path.replace(/^(?:.*\/)?(?:src\/main\/\w+|src)\//, '')).replaceAll('/', '.');
  const code = [...moves].filter(([old]) => (separator === '/' ? /\.go$/ : /\.(?:py|java|kt)$/).test(old));
  const names = code.map(([old, now]) => [moduleOf(old), moduleOf(now)] as const);
  return new Map(names.filter(([old, now]) => old !== '' && old !== now).sort(([a], [b]) => b.length - a.length));
}
