import { conflict, removals, removedPaths, type Files } from './changes.ts';
import { all, caseFor, CASES, SCRIPT } from './sample-tests.ts';

test('deleting a test file is flagged, and deleting anything else is not', async () => {
  const tests = [
    'e_test.go',
    'pkg/test_c.py',
    'spec/g_spec.rb',
    'src/a.test.ts',
    'src/inline.rs',
    'src/test/java/FTest.java',
    'test/[id] 日本\n.js',
    'test/a.sh',
    'tests/d.rs',
  ];
  const others = ['src/latest.ts', 'test/helpers/a.js', 'test/fixtures/a.test.js', 'tests/__init__.py', 'test/a.json'];
  const files = { ...all(tests, caseFor), ...all(others, () => SCRIPT), 'src/a.rs': 'fn add() {}' };
  expect(
    await removedPaths(
      'true',
      files,
      all(Object.keys(files), () => null),
    ),
  ).toEqual(tests);
});

describe('a test that is a plain script', () => {
  test.each<[string, Files, string]>([
    ['a rename', { 'test/b.test.js': SCRIPT }, ''],
    ['a move that rewrites it', { 'test/unit/a.test.js': 'assert(other());\n' }, ''],
    ['a conversion to cases', { 'test/a.test.js': CASES.js }, ''],
    [
      'a new ending',
      { 'test/a.test.js.bak': SCRIPT },
      'moved to test/a.test.js.bak, where the test gate may not run it',
    ],
    ['another test in its place', { 'test/b.test.js': 'assert(other());\n' }, 'deleted'],
    ['a symlink in its place', { 'test/a.test.js': { link: '/dev/null' } }, 'deleted'],
    ['commenting it out', { 'test/a.test.js': `/* ${SCRIPT} */` }, 'deleted'],
    ['emptying it', { 'test/a.test.js': 'assert.ok(true);' }, 'left without an assertion'],
    ['a return at the top', { 'test/a.test.js': `return;\n${SCRIPT}` }, 'switched off by an early return'],
    [
      'an exit',
      { 'test/a.test.js': `process.exit(0);\n${SCRIPT}` },
      'it adds process.exit(0), which ends the run early',
    ],
  ])('%s', async (_name, edits, why) =>
    expect(await removals('jest', { 'test/a.test.js': SCRIPT }, { 'test/a.test.js': null, ...edits })).toBe(
      why && `test/a.test.js: ${why}`,
    ),
  );
});

test('the flag names the tests', async () => {
  const tests = (...heads: string[]) => ({
    'a.test.js': heads.map((head) => `${head}, () => ${head.at(-2)}());`).join('\n'),
  });
  expect(await removals('true', tests('it("a"', 'it("b"', 'it("c"'), tests('it.skip("b"'))).toBe(
    'a.test.js: deleted: "a", "c"\na.test.js: switched off by it.skip: "b"',
  );
});

test('a resolved conflict must keep the tests of both sides', async () => {
  const one = (name: string) => `it("${name}", () => expect(${name}()).toBe(1));`;
  const files = { 'a.test.js': conflict(`${one('both')}\n${one('epic')}`, `${one('both')}\n${one('base')}`) };
  const keeping = (...names: string[]) => removals('true', files, { 'a.test.js': names.map(one).join('\n') });
  expect(await keeping('both', 'epic', 'base')).toBe('');
  expect(await keeping('both')).toBe('a.test.js: deleted: "base", "epic"');
});

test('a test file that is too large or too deeply nested is flagged, and broken code is read as far as it goes', async () => {
  const files = all(['a.test.js', 'b.test.js', 'c.test.js'], caseFor);
  const edits = {
    'a.test.js': CASES.js + ' '.repeat(1_000_000),
    'b.test.js': CASES.js + 'if '.repeat(50_000),
    'c.test.js': `${CASES.js}it(\`${'({'.repeat(50_000)}`,
  };
  expect(await removedPaths('true', files, edits)).toEqual(['a.test.js', 'b.test.js']);
});

test('a test that a Rust macro declares is one too', async () => {
  const tests = (...names: string[]) => ({
    'tests/a.rs': names.map((name) => `clitest!(${name}, || ${name}());`).join('\n'),
  });
  expect(await removals('cargo test', tests('a', 'b'), tests('a'))).toBe('tests/a.rs: deleted: "b"');
});
