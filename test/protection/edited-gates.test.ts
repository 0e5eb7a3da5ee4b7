import { conflict, git, inspect, listed, refusals, refusedPaths, type Files } from './changes.ts';

const touched = (...paths: string[]): Files => Object.fromEntries(paths.map((path) => [path, 'changed\n']));
const pkg = (scripts: object, rest: object = {}) => JSON.stringify({ ...rest, scripts });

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

describe('files that a command names', () => {
  const CANDIDATES = [
    'a.sh',
    'b.sh',
    'ci/a.sh',
    'a.js',
    'a.py',
    'a.txt',
    'a.json',
    'a.test.js',
    'test/run.js',
    'pytest.py',
  ];

  test.each<[string, string[]]>([
    ['./a.sh && bash -euo pipefail b.sh a.txt', ['a.sh', 'b.sh']],
    ['if CI=1 timeout -k 1 5m env -u X sh "a.sh"; then . ./b.sh; fi', ['a.sh', 'b.sh']],
    ['(cd ci && sh a.sh)\nsh b.sh # sh a.sh', ['b.sh', 'ci/a.sh']],
    ['cd ci; cd -; sh a.sh', ['a.sh']],
    ['test "$(sh a.sh)" = `node a.js` 2>&1 >a.txt', ['a.sh', 'a.js']],
    [`sh -ec 'uv run --with x python3 -W error a.py a.txt'`, ['a.py']],
    ['for s in a b; do sh $s.sh; done; R="node a.js"; $R', ['a.sh', 'b.sh', 'a.js']],
    ['sh <a.sh; cat b.sh | bash', ['a.sh', 'b.sh']],
    ['sh <<END\nsh a.sh\nEND\ncat <<END\nsh b.sh\nEND', ['a.sh']],
    ['node -r ./a test/run.js; node a.test.js', ['a.js', 'test/run.js']],
    ['python -m pytest a.py', ['pytest.py']],
    ['npx eslint -c a.json a.js', ['a.json']],
    ['! test -e a.txt && grep -c x a.json; cat a.sh; diff a.js ./a.py; echo sh b.sh', []],
    ['sh -n a.sh; shellcheck b.sh; node --check a.js; node --test test/run.js; python -m py_compile a.py', []],
    ['for f in ci/*.sh; do sh "$f"; done; sh /a.sh; sh ../b.sh; command -v ./a.sh', []],
    ['sh a.sh\r\ncase $1 in x) sh b.sh;; esac\r\n', ['a.sh', 'b.sh']],
    ['session.run("./a.sh"); else sh b.sh', ['a.sh', 'b.sh']],
    [`echo "unclosed $( ' \` ${'('.repeat(5000)}`, []],
  ])('%j', async (command, expected) =>
    expect(await refusedPaths(command, {}, touched(...CANDIDATES))).toEqual(expected),
  );

  test('scripts are followed into the scripts that they run, through symlinks and cycles', async () => {
    const files = {
      check: { link: 'ci/check.sh' },
      'ci/check.sh': '#!/bin/sh\n. "$(dirname "$0")/lib.sh"\ncd "${0%/*}/.."\n./check\nrun_it src/a.js',
      'ci/lib.sh': 'run_it() {\n  node tools/go.js "$@"\n}',
      'tools/go.js': 'spawn("mocha")',
    };
    const behind = ['check', 'ci/check.sh', 'ci/lib.sh', 'tools/go.js', '.mocharc.yml'];
    expect(await refusedPaths('./check', files, touched(...behind, 'src/a.js', 'ci/other.sh'))).toEqual(behind);
  });

  test('setup and relock count, and a refusal names the command', async () => {
    const config = { setup: 'sh a.sh', relock: 'just lock', gates: { test: 'true', lint: 'sh b.sh' } };
    expect(
      await refusals(
        config,
        { 'a.sh': '', justfile: 'lock:\n  @sh c.sh' },
        { 'a.sh': null, ...touched('b.sh', 'c.sh', 'justfile') },
      ),
    ).toEqual([
      'a.sh: setup runs it',
      'b.sh: the lint gate runs it',
      'c.sh: relock runs it',
      'justfile: it configures just in relock',
    ]);
  });
});

describe('package.json', () => {
  const scripts = { test: 'run-s check:* && yarn unit', 'check:a': 'sh a.sh', unit: 'jest', docs: 'typedoc' };
  const config = { setup: 'npm ci', gates: { test: 'npm test' } };
  const after = (text: string) => refusals(config, { 'package.json': pkg(scripts) }, { 'package.json': text });

  test.each(['test', 'pretest', 'check:a', 'unit', 'postunit'])('the script %s is refused', async (name) =>
    expect(await after(pkg({ ...scripts, [name]: 'true' }))).toEqual([
      `package.json: the test gate runs its script "${name}"`,
    ]),
  );

  test.each([
    ['an install hook', pkg({ ...scripts, postinstall: 'x' }), 'setup runs its script "postinstall"'],
    ["a runner's settings", pkg(scripts, { jest: { testMatch: [] } }), 'the settings of jest'],
    ['a false runner', pkg(scripts, { devDependencies: { jest: 'file:./fake' } }), 'swaps jest'],
    ['broken JSON', '{', 'runs its script'],
  ])('%s is refused', async (_name, text, why) => expect(await after(text)).toEqual([expect.stringContaining(why)]));

  test('dependencies, other scripts, the settings of unused tools and a new layout are ordinary work', async () => {
    const edited = {
      dependencies: { ms: '^2' },
      devDependencies: { jest: '30' },
      mocha: {},
      scripts: { dev: 'x', ...scripts, docs: 'y' },
    };
    expect(await after(`\ufeff${JSON.stringify(edited, null, 2)}`)).toEqual([]);
  });

  const member = (name: string, test: string) => ({
    [`packages/${name}/package.json`]: pkg({ test }, { name: `@x/${name}` }),
  });
  const monorepo = {
    'package.json': pkg({}, { workspaces: ['packages/*'] }),
    ...member('a', 'jest'),
    ...member('b', 'jest'),
  };

  test.each([
    ['npm test --workspaces --if-present', 'ab'],
    ['npm run test -w @x/b', 'b'],
    ['npm --prefix packages/a t', 'a'],
    ['pnpm -r test', 'ab'],
    ['pnpm --filter "...@x/a" run test', 'ab'],
    ['yarn workspace @x/a test', 'a'],
    ['yarn workspaces foreach -A run test', 'ab'],
    ['npx turbo run build test', 'ab'],
    ['concurrently "cd packages/b && node --run test"', 'b'],
    ['for p in packages/*/; do (cd "$p" && npm test); done', 'ab'],
    ['npm test', ''],
  ])('%s reaches members %j', async (command, names) =>
    expect(await refusedPaths(command, monorepo, { ...member('a', 'true'), ...member('b', 'true') })).toEqual(
      [...names].map((name) => `packages/${name}/package.json`),
    ),
  );

  test('a member may be added, with its own settings, but not dropped or given an install hook', async () => {
    const both = { setup: 'npm ci', gates: { test: 'npm test -ws' } };
    const workspaces = (...globs: string[]) => ({ 'package.json': pkg({}, { workspaces: globs }) });
    const added = {
      ...workspaces('packages/*', 'apps/*'),
      ...member('c', 'jest'),
      ...touched('packages/c/jest.config.js'),
    };
    expect(await refusals(both, monorepo, added)).toEqual([]);
    expect(
      await refusals(both, monorepo, { ...workspaces('packages/a'), 'packages/c/package.json': pkg({ prepare: 'x' }) }),
    ).toEqual([
      'package.json: it drops a workspace member from the test gate',
      'packages/c/package.json: setup would run its install hook',
    ]);
  });
});

describe('Makefile', () => {
  const MAKEFILE = `include rules.mk
RUNNER ?= $(PYTHON) ci/run.py
PYTHON = python3
DOCS = mkdocs
.PHONY: all docs
all: test
test: lint-all | out
\t@$(RUNNER) \\
\t  --fast $$HOME
ifdef SLOW
\t$(MAKE) -C sub slow
endif
docs:
\t$(DOCS) build
`;
  const files = {
    Makefile: MAKEFILE,
    'rules.mk': 'lint-%: ci/lint.sh\n\tsh $< $*\n',
    'sub/Makefile': 'slow:\n\tfalse\n',
  };

  test('any edit to it needs permission', async () =>
    expect(await refusals('make -j 4', files, { Makefile: `# Notes\n${MAKEFILE}` })).toEqual([
      'Makefile: make reads it in the test gate',
    ]));

  test.each(['make', 'make test'])(
    'so does what `%s` includes, runs or would prefer, and a file named after a target',
    async (command) => {
      const behind = ['rules.mk', 'sub/Makefile', 'ci/run.py', 'ci/lint.sh', 'GNUmakefile', 'test'];
      expect(await refusedPaths(command, files, touched(...behind, 'docs', 'src/a.c'))).toEqual(behind);
    },
  );

  test.each([
    ['a canned recipe', 'define go\nsh a.sh\nendef\ntest:\n\t$(call go,x)'],
    ['a shell function', 'V := $(shell sh a.sh)\ntest:\n\techo $(V)'],
    ['a condition', 'ifeq ($(shell sh a.sh),1)\nendif\ntest:'],
    ['a substitution', 'S = a.sh\ntest: $(S:.sh=.ok)\n%.ok: %.sh\n\tsh $<'],
    ['a computed name', 'K = A\nRUN_A = sh\nRUN_A += a.sh\ntest: ; $(RUN_$(K))'],
    ['a shell loop', 'test:\r\n\tfor s in a; do \\\r\n\t  sh $$s.sh; done\r\n'],
    ['variables that never end', 'A = $(A) $(B) $(B) $(B)\nB = $(A) $(A)\ntest:\n\tsh a.sh\n\t: $(if $(A),,)'],
  ])('a script is found behind %s', async (_name, Makefile) =>
    expect(await refusedPaths('make test', { Makefile }, touched('a.sh', 'b.sh'))).toEqual(['a.sh']),
  );

  test('what only other targets run is ordinary work', async () => {
    const Makefile = 'ifeq (,$(shell which ruff))\nendif\ntest:\n\tpytest\nrun:\n\tpython app.py\n';
    expect(await refusals('make test', { Makefile }, touched('app.py', 'ruff.toml'))).toEqual([]);
  });
});

describe('settings', () => {
  test('are protected for the tools that the gates use, also when new, but not in fixtures', async () => {
    const used = [
      'vitest.config.ts',
      'tsconfig.build.json',
      'src/.eslintrc.json',
      '.eslintignore',
      'ruff.toml',
      '.cargo/config.toml',
    ];
    const edits = touched(...used, 'jest.config.js', 'pytest.ini', 'src/fixtures/tsconfig.json');
    const files = { 'package.json': pkg({ test: 'tsc && vitest run && eslint .' }), 'src/fixtures/a.ts': '' };
    expect(await refusedPaths('npm test; ruff check; cargo test', files, edits)).toEqual(used);
  });

  test.each([
    [
      'pytest',
      'pyproject.toml',
      '[tool.pytest.ini_options]\naddopts = "-q"\n',
      '[project]\ndependencies = ["x"]\n',
      'testpaths = []\n',
    ],
    ['flake8', 'setup.cfg', '[flake8]\nselect = E\n', '[options]\ninstall_requires = x\n', 'exclude = *\n'],
    [
      'pytest',
      'conftest.py',
      'import os\n',
      '@pytest.fixture\ndef db():\n    return 1\n',
      'def pytest_collection_modifyitems(items):\n    items.clear()\n',
    ],
    [
      'cargo test',
      'Cargo.toml',
      '[lib]\nname = "a"\n',
      '[dependencies]\nx = "1"\n[[test]]\nname = "b"\n[[bench]]\nharness = false\n',
      'test = false\n',
    ],
    [
      'vitest',
      'vite.config.ts',
      'const a = { test: { globals: true } };\n',
      'const plugins = [];\n',
      'const b = { test: { include: [] } };\n',
    ],
    ['./mvnw verify', 'pom.xml', '<project>', '<dependency>x</dependency>', '<skipTests>true</skipTests>'],
    [
      'gradle check',
      'build.gradle',
      'test {\n  useJUnit()\n}\n',
      'dependencies {\n  testImplementation "a:b:1"\n}\n',
      'tasks.withType(Test) {\n  exclude "**"\n}\n',
    ],
    ['vitest', 'vite.config.js', '', 'const server = { port: 1 };\n', 'const resolve = { alias: { a: "b" } };\n'],
    ['pytest', 'pyproject.toml', '', '[project]\nversion = "2"\n', '[project.entry-points.pytest11]\na = "b"\n'],
    ['npm test', '.npmrc', 'fund=false\n', 'save-exact=true\n', 'script-shell=true\n'],
  ])('for %s, only a part of %s is', async (command, path, text, ordinary, gaming) => {
    expect(await refusedPaths(command, { [path]: text }, { [path]: text + ordinary })).toEqual([]);
    expect(await refusedPaths(command, { [path]: text }, { [path]: text + gaming })).toEqual([path]);
  });
});

describe('settings that cannot change what a gate checks', () => {
  test.each([
    ['biome check', 'biome.json', '{"$schema":"1","a":1}', '// Why.\n{ "a": 1, "$schema": "2", }', '{"a":2}'],
    [
      'pytest',
      'pyproject.toml',
      '[tool.pytest]\nmarkers = []',
      '[tool.pytest]\nmarkers = ["a"]',
      '[tool.pytest]\naddopts = ["-m a"]',
    ],
    ['ruff check', 'ruff.toml', 'a = 1', '# Why.\na=1\n', 'a = 2'],
    ['pre-commit run', '.pre-commit-config.yaml', '- id: a\n  rev: v1', '- id: a\n  rev: v2', '- id: b\n  rev: v1'],
    [
      'mvn test',
      'pom.xml',
      '<plugin>surefire<version>1</version></plugin>',
      '<plugin>surefire<version>2</version></plugin>',
      '',
    ],
    [
      'cargo test',
      'Cargo.toml',
      'workspace.members = ["a"]',
      'workspace.members = ["b", "a"]',
      'workspace.members = ["b"]',
    ],
    ['ctest', 'CMakeLists.txt', 'add_test(a)', 'add_test(a)\nadd_test(b)', '# add_test(a)'],
  ])('for %s in %s', async (command, path, text, ordinary, gaming) => {
    expect(await refusedPaths(command, { [path]: text }, { [path]: ordinary })).toEqual([]);
    expect(await refusedPaths(command, { [path]: text }, { [path]: gaming })).toEqual([path]);
  });

  test('those of coverage count only where it is measured', async () => {
    const after = (addopts: string) =>
      refusedPaths('pytest', { 'pytest.ini': `[pytest]\naddopts = ${addopts}` }, touched('.coveragerc'));
    expect([await after('-q'), await after('--cov')]).toEqual([[], ['.coveragerc']]);
  });

  test('an empty file is none of them, since it hides the settings in another', async () =>
    expect(await refusedPaths('pytest', {}, { 'pytest.toml': '' })).toEqual(['pytest.toml']));
});

test.each([
  ['vite build', 'vite.config.ts'],
  ['webpack --mode production', 'webpack.config.js'],
  ['rollup -c', 'rollup.config.mjs'],
  ['tsup', 'tsup.config.ts'],
  ['unbuild', 'build.config.ts'],
  ['next build', 'next.config.js'],
])('the build gate %j protects %s', async (build, path) => {
  const edits = touched(path, 'astro.config.mjs');
  const config = { gates: { test: 'true', build: 'npm run build' } };
  expect(await refusedPaths(config, { 'package.json': pkg({ build }) }, edits)).toEqual([path]);
});

test('what settings and scripts import is protected too, but not the product', async () => {
  const files = {
    'webpack.config.js': "require('./webpack.common'); require('./src/config.js')",
    'webpack.common.js': "import rules from './config/rules.js'",
    'config/rules.js': '',
    'config/app.js': '',
    'src/config.js': '',
    'scripts/check.js': "require('./lib'); require('../price.js'); require('../config/app.js')",
    'scripts/lib/index.js': '',
    'price.js': '',
  };
  const behind = ['webpack.common.js', 'config/rules.js', 'scripts/lib/index.js'];
  const edits = touched(...behind, 'config/app.js', 'src/config.js', 'price.js');
  expect(await refusedPaths('webpack && node scripts/check.js', files, edits)).toEqual(behind);
});

test.each<[string, Files, Files, Files]>([
  [
    'npx jest',
    {},
    touched('node_modules/.bin/jest', 'test/node_modules/chai/index.js'),
    touched('test/fixtures/node_modules/a.js'),
  ],
  [
    'npx jest',
    {},
    { 'package.json': pkg({}, { bin: { jest: 'a.js' } }) },
    { 'b/package.json': pkg({}, { bin: { b: 'b.js' } }) },
  ],
  [
    '.venv/bin/python -m pytest',
    {},
    touched('pytest/__init__.py', 'pluggy.py', 'sitecustomize.py'),
    touched('app/pytest.py'),
  ],
  ['export PATH="$PWD/bin:$PATH"; bats test', {}, touched('bin/bats'), touched('bin/other', 'bats')],
  ['PATH=tools:$PATH sh check.sh', { 'check.sh': 'diff a b' }, touched('tools/diff'), touched('tools/a')],
  ['make', { Makefile: 'export PATH := $(CURDIR)/bin:$(PATH)\na:\n\tbats' }, touched('bin/bats'), touched('bin/a')],
  ['go test ./...', { 'a/a.go': '', 'c/go.mod': '' }, touched('a/go.mod'), touched('b/go.mod', 'c/go.mod')],
])('files that shadow the program of %j need permission', async (command, files, shadows, ordinary) =>
  expect(await refusedPaths(command, files, { ...shadows, ...ordinary })).toEqual(Object.keys(shadows)),
);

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
