import { conflict, earlierTests, type Files } from './changes.ts';

const check = (value: number, from = '../price.js') =>
  `import price from '${from}';\n\nit('costs', () => {\n  expect(price).toBe(${value});\n});\n`;
const SOURCE = 'export default 1;\n// The price of one marmot, in cents.\n// It includes tax.\n';
const RAISED = { 'price.js': SOURCE.replace('1', '2') };
const FILES = { 'price.js': SOURCE, 'test/price.test.js': check(1) };

test('the new code meets the tests, helpers, fixtures and snapshots as they were', async () => {
  const material = ['src/__snapshots__/a.js.snap', 'test/fixtures/a.json', 'test/gone.test.js', 'test/helper.js'];
  const old = Object.fromEntries(material.map((path) => [path, `old ${path}`]));
  const edits = {
    ...RAISED,
    ...Object.fromEntries(material.map((path) => [path, 'new'])),
    'test/price.test.js': check(2),
    'test/gone.test.js': null,
    'test/new.test.js': 'needs the new helper',
    'test/package.json': '{}',
  };
  expect(await earlierTests('jest', { ...FILES, ...old }, edits)).toEqual({
    paths: [...material, 'test/price.test.js'],
    files: { ...FILES, ...old, ...RAISED, 'test/package.json': '{}' },
  });
});

test.each<[string, Files]>([
  ['a new file of tests', { ...RAISED, 'test/new.test.js': check(2), 'test/fixtures/new.json': '{}' }],
  ['a new case in an old file', { ...RAISED, 'test/price.test.js': `${check(1)}\nit('is new', () => {});\n` }],
  ['tests alone, whose earlier tree is the base', { 'test/price.test.js': check(2), 'conftest.py': 'a' }],
  [
    'an import that follows a moved file',
    { 'price.js': null, 'src/cost.js': SOURCE, 'test/price.test.js': check(1, '../src/cost.js') },
  ],
])('no run is needed for %s', async (_name, edits) => expect(await earlierTests('jest', FILES, edits)).toBeUndefined());

test.each(['conftest.py', 'test/__mocks__/a.js', 'jest.setup.js', 'env.js', 'a_test.go'])(
  'the runner would load a new %s by itself, so it is left out',
  async (path) => {
    const files = { ...FILES, 'jest.config.json': '{ "setupFilesAfterEnv": ["./env.js"] }' };
    expect(await earlierTests('jest', files, { ...RAISED, [path]: 'func init() {}' })).toEqual({
      paths: [path],
      files: { ...files, ...RAISED },
    });
  },
);

test("a project's first tests have no earlier ones", async () =>
  expect(await earlierTests('pytest', {}, { 'a.py': 'a', 'conftest.py': 'b', 'test_a.py': 'c' })).toBeUndefined());

test('a test under may_touch stays new, and keeps the new helpers that it may need', async () => {
  const allowed = { 'test/price.test.js': check(2), 'test/helpers/new.js': 'new' };
  const edits = { ...RAISED, ...allowed, 'test/b.test.js': 'new' };
  expect(await earlierTests('jest', { ...FILES, 'test/b.test.js': 'old' }, edits, ['test/price.test.js'])).toEqual({
    paths: ['test/b.test.js'],
    files: { ...RAISED, ...allowed, 'test/b.test.js': 'old' },
  });
});

describe('moved files', () => {
  test('a test that moved by itself goes back', async () => {
    const edits = { ...RAISED, 'test/price.test.js': null, 'old/price.test.js': check(1) };
    expect((await earlierTests('jest', FILES, edits))?.files).toEqual({ ...FILES, ...RAISED });
  });

  test('an earlier test imports the code from where it is now', async () => {
    const moved = { 'src/cost.js': RAISED['price.js'] };
    const edits = { 'price.js': null, ...moved, 'test/price.test.js': check(2, '../src/cost.js') };
    expect((await earlierTests('jest', FILES, edits))?.files).toEqual({
      ...moved,
      'test/price.test.js': check(1, '../src/cost.js'),
    });
  });

  test('so does one in Python', async () => {
    const test = (module: string, value: number) => `from shop.${module} import price\nassert price == ${value}\n`;
    const files = { 'src/shop/old.py': SOURCE, 'tests/test_a.py': test('old', 1) };
    const edits = { 'src/shop/old.py': null, 'src/shop/new.py': SOURCE, 'tests/test_a.py': test('new', 2) };
    expect((await earlierTests('pytest', files, edits))?.files['tests/test_a.py']).toBe(test('new', 1));
  });

  test('a test that moved with its code stays beside it', async () => {
    const test = (name: string, value: number) => `package ${name}\nfunc TestA(t *testing.T) { check(${value}) }\n`;
    const files = { 'a/price.go': SOURCE, 'a/price_test.go': test('a', 1) };
    const edits = {
      'a/price.go': null,
      'a/price_test.go': null,
      'b/price.go': SOURCE,
      'b/price_test.go': test('b', 2),
    };
    expect((await earlierTests('go test ./...', files, edits))?.files).toEqual({
      'b/price.go': SOURCE,
      'b/price_test.go': test('b', 1),
    });
  });

  test('a test that moved with the gate stays where the new gate looks', async () => {
    const gate = { 'test/run.sh': 'node spec/*.js' };
    const edits = { ...gate, 'test/price.test.js': null, 'spec/price.test.js': check(2) };
    expect((await earlierTests('sh test/run.sh', { ...FILES, 'test/run.sh': 'node test/*.js' }, edits))?.files).toEqual(
      {
        ...gate,
        'price.js': SOURCE,
        'spec/price.test.js': check(1),
      },
    );
  });
});

describe("Rust's inline tests", () => {
  const code = (value: number) => `pub fn price() -> u32 { ${value} }\n`;
  const tests = (...values: number[]) =>
    `#[cfg(test)]\nmod tests {\n    use super::*;\n${values.map((value, n) => `    #[test]\n    fn t${n}() { assert_eq!(price(), ${value}); }\n`).join('')}}\n`;
  const after = (text: string) =>
    earlierTests('cargo test', { 'src/lib.rs': code(1) + tests(1) }, { 'src/lib.rs': text });

  test('are put back into the new source', async () =>
    expect(await after(code(2) + tests(2))).toEqual({
      paths: ['src/lib.rs'],
      files: { 'src/lib.rs': `${code(2)}\n${tests(1)}` },
    }));

  test('need no run where they only grew, or where the code is the same', async () => {
    expect(await after(code(2) + tests(1, 2))).toBeUndefined();
    expect(await after(code(1) + tests(2))).toBeUndefined();
  });
});

describe('a base with conflicts', () => {
  const files = { ...FILES, 'test/price.test.js': `start();\n${conflict('epic();', 'base();')}end();\n` };
  const after = (text: string) => earlierTests('jest', files, { ...RAISED, 'test/price.test.js': text });

  test('needs no run where the lines of the base branch stay', async () =>
    expect(await after('start();\nepic();\nbase();\nend();\n')).toBeUndefined());

  test("otherwise runs the base branch's side, without markers", async () =>
    expect((await after('start();\nepic();\nend();\n'))?.files['test/price.test.js']).toBe(
      'start();\nbase();\nend();\n',
    ));
});
