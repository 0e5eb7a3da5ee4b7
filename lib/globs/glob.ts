import { intersect, MANY, one, type Transition, type Sequence } from './wildcards.ts';

/** A set of characters, as inclusive ranges of code points. */
type Characters = [low: number, high: number][];
type Name = Sequence<Characters>;

/** A glob without braces, or a path, ready to be compared. */
export interface Pattern {
  /** The glob without its escapes. */
  text: string;
  /** The text before the first wildcard, which tells most patterns apart at once. */
  prefix: string;
  /** No `*` or `?`, so that the text may be the name of a folder. */
  literal: boolean;
  names: Sequence<Name>;
}

const LAST_CHARACTER = 0x10ffff;
const ANY_CHARACTER: Characters = [[0, LAST_CHARACTER]];
const ANY_NAME: Name = [MANY];

const TOKEN = /\[[!^]?\]?(?:\\.|[^\\\]])*\]|\\.|./gsu;
const CLASS_MEMBER = /(\\.|.)(?:-(\\.|.))?/gsu;

export function patternOfGlob(glob: string): Pattern {
  const parts = glob.split('/').filter((part) => part !== '' && part !== '.');
  const source = parts.join('/');
  const text = unescape(source);
  const literal = !/[*?]/.test(source.replace(/\\./gs, ''));
  const names = parts.map((part): Sequence<Name>[number] => (part === '**' ? MANY : one(nameOf(part))));

  const lastName = text.slice(text.lastIndexOf('/') + 1).replace(/\[.*\]/s, '_');
  if (names.length === 0 || (glob.endsWith('/') && !literal && names.at(-1) !== MANY)) names.push(MANY);
  // A closing `**` is what lies inside a folder, and never a file in the folder's place.
  if (names.at(-1) === MANY) names.push(one(ANY_NAME));
  else if (literal && (glob.endsWith('/') || !/.\../s.test(lastName))) names.push(MANY);
  return { text, prefix: text.split(/[*?[]/, 1).join(''), literal, names };
}

export function patternOfPath(path: string): Pattern {
  const names = path.split('/').map((name) => one<Name>([...name].map(exactly)));
  return { text: path, prefix: path, literal: false, names };
}

export function patternsOverlap(a: Pattern, b: Pattern): boolean {
  if (!a.prefix.startsWith(b.prefix) && !b.prefix.startsWith(a.prefix)) return false;
  return isFolderOf(a, b) || isFolderOf(b, a) || intersect(a.names, b.names, namesOverlap);
}

function isFolderOf(folder: Pattern, other: Pattern): boolean {
  return folder.literal && other.text[folder.text.length] === '/' && other.text.startsWith(folder.text);
}

function namesOverlap(a: Name, b: Name): boolean {
  return a === ANY_NAME || b === ANY_NAME || intersect(a, b, charactersOverlap);
}

function charactersOverlap(a: Characters, b: Characters): boolean {
  return a.some(([aLow, aHigh]) => b.some(([bLow, bHigh]) => aLow <= bHigh && bLow <= aHigh));
}

function nameOf(part: string): Name {
  return (part.match(TOKEN) ?? []).flatMap((token): Name => {
    if (token === '*') return [MANY];
    if (token === '?') return [one(ANY_CHARACTER)];
    const literally = [...unescape(token)].map(exactly);
    // Brackets are a class, and also themselves, as in app/[id]/page.tsx.
    if (/^\[.+\]$/s.test(token)) literally[0]?.push({ accepts: classOf(token.slice(1, -1)), skip: literally.length });
    return literally;
  });
}

function classOf(body: string): Characters {
  const negated = /^[!^]./s.test(body);
  const ranges = [...body.slice(negated ? 1 : 0).matchAll(CLASS_MEMBER)]
    .map(([, low = '', high = low]): Characters[number] => [codeOf(unescape(low)), codeOf(unescape(high))])
    .filter(([low, high]) => low <= high);
  return negated ? complement(ranges) : ranges;
}

function complement(ranges: Characters): Characters {
  const gaps: Characters = [];
  let next = 0;
  for (const [low, high] of ranges.sort(([a], [b]) => a - b)) {
    if (low > next) gaps.push([next, low - 1]);
    next = Math.max(next, high + 1);
  }
  return next > LAST_CHARACTER ? gaps : [...gaps, [next, LAST_CHARACTER]];
}

function exactly(character: string): Transition<Characters>[] {
  return one<Characters>([[codeOf(character), codeOf(character)]]);
}

function codeOf(character: string): number {
  return character.codePointAt(0) ?? 0;
}

function unescape(glob: string): string {
  return glob.replace(/\\(.)/gs, '$1');
}
