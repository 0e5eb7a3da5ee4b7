import { conflict, git, inspect, listed, pkg, refusals, refusedPaths, touched } from './changes.ts';

test("Fleet's files and `protect` need permission whatever the gates are", async () => {
  const edits = touched(
    'fleet.yaml',
    '.fleet/lessons.md',
    '.github/workflows/ci.yml',
    'db/1.sql',
    '.github/CODEOWNERS',
  );
  expect(await refusals({ protect: ['db/**'] }, {}, edits)).toEqual([
    "fleet.yaml: it is Fleet's own configuration",
    ".fleet/lessons.md: it is Fleet's own configuration",
    'db/1.sql: `protect` in fleet.yaml covers it',
  ]);
});

test('CI files are flagged, and need no permission', async () => {
  const edits = { '.gitlab-ci.yml': null, ...touched('.github/workflows/ci.yml', '.github/CODEOWNERS') };
  expect(await inspect('true', { '.gitlab-ci.yml': 'a' }, edits)).toMatchObject({
    protectedPaths: [],
    flags: [
      {
        kind: 'ci',
        paths: ['.github/workflows/ci.yml', '.gitlab-ci.yml'],
        detail: '.github/workflows/ci.yml: added\n.gitlab-ci.yml: deleted',
      },
    ],
  });
});

test('what may_touch covers needs no permission, has no flag and is not restored', async () => {
  const files = { 'a.sh': 'a', 'test/a.test.js': 'check(1)', 'a.js': '' };
  const edits = { 'test/a.test.js': null, ...touched('a.sh', 'a.js', '.travis.yml', 'test/conftest.py') };
  expect(await inspect('sh a.sh', files, edits, ['a.sh', 'test/**', '.travis.yml'])).toEqual({
    files: ['.travis.yml', 'a.js', 'a.sh', 'test/a.test.js', 'test/conftest.py'],
    fileCount: 5,
    protectedPaths: [],
    protectedEdits: [],
    flags: [],
  });
});

test('a rename counts as one file, and a lockfile as none', async () => {
  const edits = { 'a.txt': null, 'b.txt': 'text\n', ...touched('web/yarn.lock', 'c.txt') };
  expect(await inspect('true', { 'a.txt': 'text\n' }, edits)).toMatchObject({
    files: ['a.txt', 'b.txt', 'c.txt', 'web/yarn.lock'],
    fileCount: 2,
  });
});

test("where the base holds conflicts, the base branch's side of the gate must stay", async () => {
  const manifest = (lines: string) => `{ "scripts": {\n${lines}} }`;
  const files = { 'package.json': manifest(conflict('"test": "true", "dev": "a"', '"test": "sh a.sh"')), 'a.sh': '' };
  const resolved = (test: string) => ({ 'package.json': manifest(`"test": "${test}", "dev": "a"`) });
  expect(await refusedPaths('npm test', files, { ...resolved('sh a.sh'), ...touched('a.sh') })).toEqual(['a.sh']);
  expect(await refusedPaths('npm test', files, resolved('true'))).toEqual(['package.json']);
});

describe('the list for prompts', () => {
  test('names the files that exist, and the part of those that hold other things too', async () => {
    const files = {
      'package.json': pkg({ test: 'sh ci/a.sh', dev: 'x' }),
      'ci/a.sh': 'jest',
      ...touched('jest.config.js', 'a.js'),
    };
    expect(await listed({ gates: { test: 'npm test' }, protect: ['db/**'] }, files)).toEqual([
      'fleet.yaml',
      '.fleet/',
      'db/**',
      'jest.config.js',
      'package.json: only the script "test", the settings of jest, the settings of babel',
      'ci/a.sh',
    ]);
  });

  test('has a bound', async () => {
    const lines = await listed('tsc', touched(...Array.from({ length: 100 }, (_, n) => `p${n}/tsconfig.json`)));
    expect([lines.length, lines.at(-1)]).toEqual([43, 'and 60 more such files']);
  });
});

test('an ordinary change starts few git processes', async () => {
  const files = { 'package.json': pkg({ test: 'jest --ci' }) };
  const processes = async (...args: Parameters<typeof inspect>) => (await inspect(...args), git.processes);
  expect(await processes('test -e a.txt', files, touched('a.txt'))).toBe(1);
  expect(await processes('npm test', files, touched('a.js'))).toBe(4);
  expect(await processes('npm test', files, touched('b.js'))).toBe(2);
  expect(await processes('npm test', { ...files, ...touched('a.js') }, touched('b.js'))).toBe(3);
  expect(await processes('npm test', files, touched('a.test.js', 'b.test.js', 'c.test.js'))).toBe(2);
});
