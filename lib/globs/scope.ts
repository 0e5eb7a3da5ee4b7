import { FleetError } from '../errors.ts';
import { oneLine } from '../text/format.ts';
import { expandBraces, MAX_ALTERNATIVES } from './brace-expansion.ts';
import { patternOfGlob, patternOfPath, patternsOverlap, type Pattern } from './glob.ts';

const EVERYTHING = [patternOfGlob('**')];
const TOO_MANY = `has braces that spell more than ${MAX_ALTERNATIVES} alternatives`;

/** The scheduler compares the same scopes again. The cache changes no result, so replay is safe. */
const compiled = new Map<string, Pattern[] | undefined>();
const MAX_COMPILED = 20_000;

/** Whether some path, existing or not, could match both scopes. An empty scope overlaps nothing. */
export function scopesOverlap(a: string[], b: string[]): boolean {
  const theirs = b.map((glob) => patternsOf(glob) ?? EVERYTHING);
  return a.some((glob) =>
    (patternsOf(glob) ?? EVERYTHING).some((x) => theirs.some((ys) => ys.some((y) => patternsOverlap(x, y)))),
  );
}

/** Whether a path, relative to the top of the checkout, matches one of the globs. */
export function matchesAny(globs: string[], path: string): boolean {
  if (globs.length === 0) return false;
  const subject = patternOfPath(path);
  return globs.some((glob) => {
    const patterns = patternsOf(glob);
    // Either answer would fail open, for `protect` or for `may_touch`.
    if (!patterns) throw new FleetError(`The glob ${oneLine(glob, 60)} ${TOO_MANY}.`, 'Split it, or use a `*`.');
    return patterns.some((pattern) => patternsOverlap(pattern, subject));
  });
}

/** The scope entry for a real path, whatever characters it holds. */
export function literalScope(path: string): string {
  return path.replace(/[\\*?[\]{}]|^!|(?<=[@+!])\(/g, '\\$&');
}

/** Why a glob would not mean what its author meant, as the rest of a sentence about it. */
export function globProblem(glob: string): string | undefined {
  const unescaped = glob.replace(/\\[^\p{L}\p{N}]/gsu, '_');
  if (unescaped.includes('\\') || glob.includes('\\**')) return 'has a backslash between folders; use /';
  if (unescaped.startsWith('!')) return 'starts with !, but a glob cannot exclude; list what it should match';
  if (/[@+!?*]\([^/]*\|/.test(unescaped)) return 'is an extended glob; write alternatives as {a,b}';
  if (glob.split('/').includes('..')) return 'has a .. in it; give the path from the top of the checkout';
  return expandBraces(glob) ? undefined : TOO_MANY;
}

function patternsOf(glob: string): Pattern[] | undefined {
  const known = compiled.get(glob);
  if (known) return known;
  if (compiled.size >= MAX_COMPILED) compiled.clear();
  const patterns = expandBraces(glob)?.filter(Boolean).map(patternOfGlob);
  compiled.set(glob, patterns);
  return patterns;
}
