import fc from 'fast-check';
import picomatch from 'picomatch';
import { globProblem, literalScope, matchesAny, scopesOverlap } from '../../lib/globs/scope.ts';

test.each([
  ['src/a.ts', './src/a.ts', true],
  ['src/a.ts', '/src//a.ts', true],
  ['src/a.ts', 'src/b.ts', false],
  ['lib/retry', 'lib/retry/a.ts', true],
  ['lib/retry', 'lib/retry-old/a.ts', false],
  ['lib/retry', '**/*.md', true],
  ['lib/v1.2/', '**/*.md', true],
  ['lib/v1.2', 'lib/v1.2/**/*.md', true],
  ['.github', '**/*.yml', true],
  ['.', 'a.ts', true],
  ['**/*.md', 'src/a.ts', false],
  ['**/*.md', 'src/*.ts', false],
  ['**/*.md', 'src/**', true],
  ['src/a*', 'src/*b', true],
  ['src/*', 'src/a/b.ts', false],
  ['src/*/', 'src/a/b.ts', true],
  ['src/*/**', 'src/a.ts', false],
  ['a/**/x.ts', '**/b/*.ts', true],
  ['?.ts', '??.ts', false],
  ['{lib,test}/*.ts', '{test,docs}/a.*', true],
  ['{lib,test}/*.ts', '{cli,docs}/a.*', false],
  ['[a-c].ts', '[c-e].ts', true],
  ['[a-c].ts', '[!a-e].ts', false],
  ['app/[id]/page.tsx', 'app/\\[id\\]/*', true],
  ['app/[id]/page.tsx', 'app/[slug]/page.tsx', false],
  ['a\\*.ts', 'ab.ts', false],
])('%s and %s overlap: %s', (a, b, expected) => {
  expect([scopesOverlap([a], [b]), scopesOverlap(['other.x', b], [a])]).toEqual([expected, expected]);
});

test('an empty scope overlaps nothing', () => {
  expect([scopesOverlap([], ['**']), scopesOverlap(['**'], []), scopesOverlap([''], ['**'])]).not.toContain(true);
});

test.each([
  ['**/*.yml', '.github/.ci.yml', true],
  ['*.ts', 'src/a.ts', false],
  ['src/*', 'src/line\nbreak', true],
  ['?.txt', '😀.txt', true],
  ['a.txt', '*.txt', false],
  ['a/b.c', 'a', false],
  ['v1.2', 'v1.2/a.ts', true],
  ['{docs,ci}', 'ci/run.sh', true],
  ['{a,{b,c}d,}.ts', 'cd.ts', true],
  ['{{name}}/{a.ts', '{{name}}/{a.ts', true],
  ['app/(shop)/[[...slug]]/*.tsx', 'app/(shop)/[[...slug]]/page.tsx', true],
  ['app/[...slug]', 'app/[...slug]/page.tsx', true],
  ['[id]-[ab].ts', '[id]-a.ts', true],
  ["{a,b}/${c,d}/{1..3}'.ts", "b/$d/{1..3}'.ts", true],
  ['README.md', 'readme.md', false],
])('%j matches %j: %s', (glob, path, expected) => expect(matchesAny([glob], path)).toBe(expected));

test('globs that would make a matcher backtrack or explode are answered', () => {
  expect(matchesAny([`${'*a'.repeat(100)}*b`], 'a'.repeat(250))).toBe(false);
  expect(scopesOverlap([`${'**/a/'.repeat(100)}b.c`], [`${'**/a/'.repeat(100)}c.c`])).toBe(false);

  const explosive = '{a,b}'.repeat(60);
  expect(globProblem(explosive)).toContain('more than 256');
  expect(scopesOverlap([explosive], ['a'.repeat(60)])).toBe(true);
  expect(() => matchesAny([explosive], 'a')).toThrow('more than 256');
});

test('the scope of a real path is valid, and matches that path and no other', () => {
  const name = fc.string({ unit: fc.constantFrom(...'ab*?[]{},\\!^-(|)@ \n😀'), minLength: 1, maxLength: 6 });
  const path = fc.array(name, { minLength: 1, maxLength: 2 }).map((names) => `${names.join('/')}.x`);
  fc.assert(
    fc.property(path, path, (a, b) => {
      const scope = literalScope(a);
      return !globProblem(scope) && matchesAny([scope], a) && scopesOverlap([scope], [literalScope(b)]) === (a === b);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

const sequences = (units: string[], most: number, separator: string): string[] =>
  most === 1
    ? units
    : [...units, ...sequences(units, most - 1, separator).flatMap((rest) => units.map((u) => u + separator + rest))];
const globsOf = (names: string[], most: number) =>
  fc.array(fc.constantFrom(...names), { minLength: 1, maxLength: most }).map((parts) => parts.join('/'));
/** Entries without wildcards also cover what is beneath them, which picomatch does not know. */
const hasWildcard = (glob: string) => /[*?]/.test(glob);

test('matching agrees with picomatch', () => {
  const names = ['a', 'ab', '*', '**', '?', 'a*', '*b', '*a*', '?b', '[ab]', '[^a]*', '[a-b]?', '{a,b}*', '{a,b/a}'];
  const paths = sequences(['a', 'b', 'ab', '.b'], 3, '/');
  fc.assert(
    fc.property(globsOf(names, 3).filter(hasWildcard), (glob) => {
      // To picomatch a closing `**` may also match nothing.
      const theirs = picomatch(glob.replace(/\*\*$/, '**/*'), { dot: true });
      expect(paths.filter((path) => matchesAny([glob], path))).toEqual(paths.filter((path) => theirs(path)));
    }),
    { seed: 1, numRuns: 150 },
  );
});

test('two globs overlap exactly when some path matches both', () => {
  // Whenever two of these globs have a path in common, they have one among these.
  const globs = sequences(['a', '*', '**', '?', 'a*', '*b', '[!a]', '{b,ab}'], 2, '/').filter(hasWildcard);
  const paths = sequences(['a', 'b', 'ab'], 3, '/');
  const matched = new Map(globs.map((glob) => [glob, paths.filter((path) => matchesAny([glob], path))]));
  const wrong = globs.flatMap((a) =>
    globs
      .filter((b) => scopesOverlap([a], [b]) !== matched.get(a)!.some((path) => matched.get(b)!.includes(path)))
      .map((b) => [a, b]),
  );
  expect(wrong).toEqual([]);
});
