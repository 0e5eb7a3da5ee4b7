import { removals, type Files } from './changes.ts';
import { caseFor, CASES } from './sample-tests.ts';

describe('a moved test', () => {
  const jest = (settings: object) => ({ 'package.json': JSON.stringify({ jest: settings }) });
  const npm = (test: string) => ({ 'package.json': JSON.stringify({ scripts: { test } }) });

  test.each<[string, Files, string, string[], string[]]>([
    [
      'for t in test/*.test.js; do node "$t"; done',
      {},
      'test/a.test.js',
      ['test/b.test.js'],
      ['test/old/a.test.js', 'a.test.js', 'test/a.spec.js'],
    ],
    ['node run.js', {}, 'test/a.test.js', ['test/b.test.js'], ['test/unit/a.test.js']],
    ['npm test', npm('node --test test/'), 'test/a.test.js', ['test/unit/a.test.js'], ['old/a.test.js']],
    [
      'npm test',
      npm('eslint src && vitest run'),
      'test/a.test.js',
      ['src/a.spec.ts'],
      ['test/a.js', 'test/fixtures/a.test.js', 'dist/a.test.js', '.old/a.test.js'],
    ],
    ['npm test', npm('mocha'), 'test/a.js', ['test/b.js'], ['test/unit/a.js']],
    ['npm test', npm('mocha --recursive'), 'test/a.test.js', ['test/unit/a.test.js'], ['old/a.test.js']],
    [
      'jest',
      jest({ roots: ['<rootDir>/test'], testPathIgnorePatterns: ['/e2e/'] }),
      'test/a.test.js',
      ['test/unit/a.test.js'],
      ['src/a.test.js', 'test/e2e/a.test.js'],
    ],
    [
      'vitest',
      { 'vite.config.ts': 'x({ test: { include: ["src/**/*.test.ts"] } })' },
      'src/a.test.ts',
      ['src/b/a.test.ts'],
      ['test/a.test.ts'],
    ],
    ['cd web && jest', { 'web/package.json': '{}' }, 'web/a.test.js', ['web/test/a.test.js'], ['test/a.test.js']],
    [
      'pytest',
      { 'pyproject.toml': '[tool.pytest.ini_options]\ntestpaths = ["tests"]\naddopts = "--ignore=tests/slow"' },
      'tests/test_a.py',
      ['tests/unit/test_a.py'],
      ['old/test_a.py', 'tests/slow/test_a.py', 'tests/a.py'],
    ],
    [
      'pytest',
      { 'pytest.ini': '[pytest]\ntestpaths =\n    tests\n    docs\n' },
      'tests/test_a.py',
      ['docs/test_a.py'],
      ['old/test_a.py'],
    ],
    ['python -m pytest tests/a tests/b', {}, 'tests/a/test_a.py', ['tests/b/test_a.py'], ['tests/c/test_a.py']],
    [
      'go test ./...',
      { 'other/go.mod': '' },
      'a/a_test.go',
      ['b/a_test.go'],
      ['_old/a_test.go', 'a/a_windows_test.go', 'other/a_test.go'],
    ],
    ['go test', {}, 'a_test.go', ['b_test.go'], ['b/a_test.go']],
    [
      'cargo test',
      {},
      'tests/a.rs',
      ['tests/b.rs', 'tests/a/main.rs'],
      ['tests/old/a.rs', 'examples/a.rs', 'src/a.rs'],
    ],
  ])('under %j with %j', async (gate, settings, from, running, lost) => {
    const flagged = [];
    for (const to of [...running, ...lost]) {
      const found = await removals(gate, { ...settings, [from]: caseFor(from) }, { [from]: null, [to]: caseFor(from) });
      if (found) flagged.push(to);
    }
    expect(flagged).toEqual(lost);
  });

  test('may be one case of a file, and goes by the new gate if that changes too', async () => {
    const other = 'it("other", () => expect(other()).toBe(1));\n';
    const files = { ...npm('jest test'), 'test/a.test.js': CASES.js + other };
    const split = { 'test/a.test.js': other, 'src/b.test.js': CASES.js };
    expect(await removals('npm test', files, split)).toBe(
      'test/a.test.js: moved to src/b.test.js, where the test gate may not run it: "adds"',
    );
    expect(await removals('npm test', files, { ...split, ...npm('jest test src') })).toBe('');
  });
});
