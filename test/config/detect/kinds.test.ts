import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { FleetError } from '../../../lib/errors.ts';
import { asWindowsSaves, BINS, detect, type Files, manifest, top, VENV } from './checkout.ts';

const crate = { 'Cargo.toml': '', 'src/lib.rs': '#[test]\nfn works() {}\n' };
const javaTest = { 'src/test/java/ATest.java': '' };

test('an unknown project gets no commands', async () => {
  expect(await detect({ 'README.md': '', test: '' })).toEqual({
    kinds: [],
    gates: {},
    cache: [],
    notCopied: [],
    unreadable: [],
  });
});

test.each<[string, Files, object]>([
  ['npm', { ...manifest(), 'package-lock.json': '' }, { kinds: ['npm'], setup: 'npm ci' }],
  [
    'npm with an ignored lockfile',
    { ...manifest(), 'package-lock.json': '', '.gitignore': '*-lock.json\n' },
    { setup: 'npm install --no-package-lock', relock: undefined },
  ],
  [
    'pnpm',
    {
      ...manifest({ build: 'tsup', typecheck: 'tsc', lint: 'eslint', 'lint:fix': 'eslint --fix' }),
      'pnpm-lock.yaml': '',
    },
    {
      setup: 'pnpm install --frozen-lockfile',
      gates: { build: 'pnpm run build && pnpm run typecheck', lint_fix: 'pnpm run lint:fix', lint: 'pnpm run lint' },
    },
  ],
  ['yarn classic', { ...manifest(), 'yarn.lock': '# v1\n' }, { setup: 'yarn install --frozen-lockfile' }],
  ['yarn berry', { ...manifest(), 'yarn.lock': '__metadata:\n' }, { setup: 'yarn install --immutable' }],
  [
    'a named manager beside a stray lockfile',
    { ...manifest({}, { packageManager: 'npm@10.0.0' }), 'yarn.lock': '', 'package-lock.json': '' },
    { kinds: ['npm'] },
  ],
  [
    'uv',
    {
      'pyproject.toml': '[dependency-groups]\ntest = ["pytest"]\ndocs = []\n[tool.ruff]\n',
      'uv.lock': '',
      'test_a.py': '',
    },
    {
      setup: 'uv sync --locked --all-packages --group test && uv pip install pytest ruff',
      relock: 'uv lock',
      gates: { lint: 'uv run --no-sync ruff check', test: 'uv run --no-sync python -m pytest' },
    },
  ],
  [
    'pip with requirements',
    { 'requirements.txt': '', 'requirements-dev.txt': '', 'requirements-docs.txt': '', 'tests/unit/test_a.py': '' },
    {
      setup: 'python3 -m venv .venv && .venv/bin/pip install -r requirements-dev.txt -r requirements.txt pytest',
      gates: { test: `${VENV} python -m pytest` },
    },
  ],
  [
    'unittest alone',
    { 'tests/__init__.py': '', 'tests/test_a.py': 'class A(unittest.TestCase): pass' },
    { setup: undefined, gates: { test: 'python3 -m unittest discover -s tests -t .' } },
  ],
  [
    'unittest beside a test that only pytest would find',
    { 'tests/test_a.py': 'class A(unittest.TestCase): pass\ndef test_b(): pass' },
    { gates: { test: `${VENV} python -m pytest` } },
  ],
  [
    'pip with a package',
    { 'pyproject.toml': '[project.optional-dependencies]\ntest = ["pytest"]\ngpu = []\n' },
    { setup: "python3 -m venv .venv && .venv/bin/pip install -e '.[test]' pytest" },
  ],
  [
    'Django',
    { 'requirements.txt': '', 'manage.py': '', 'shop/tests.py': '' },
    { gates: { test: `${VENV} python3 manage.py test --noinput` } },
  ],
  [
    'Cargo',
    { ...crate, 'Cargo.lock': '', '.gitignore': '/target/\n*.lock\n!Cargo.lock\n' },
    { setup: 'cargo fetch --locked', gates: { test: 'cargo test --offline --workspace' }, cache: ['target'] },
  ],
  ['Cargo with no lockfile and nothing ignored', { 'Cargo.toml': '' }, { setup: 'cargo fetch', cache: [] }],
  ['Go', { 'go.mod': '', 'a_test.go': '' }, { relock: 'go mod tidy', gates: { test: 'go test ./...' } }],
  [
    'a Go workspace',
    { 'go.work': '', 'a/go.mod': '', 'a/a_test.go': '' },
    { gates: { test: "go test $(go list -m -f '{{.Path}}/...')" } },
  ],
  [
    'make',
    { Makefile: 'all: app\ntest := 1\n.PHONY: build\nlint check: app\n\t./app\n' },
    { kinds: ['make'], gates: { build: 'make all', lint: 'make lint', test: 'make check' } },
  ],
  [
    'npm and Cargo, wrapped by make',
    { ...manifest({ test: 'jest' }), 'package-lock.json': '', ...crate, Makefile: 'test:\n\t./check\n' },
    {
      kinds: ['npm', 'cargo'],
      setup: 'npm ci && cargo fetch',
      gates: { test: 'npm run test && cargo test --offline --workspace' },
    },
  ],
  [
    'make, with npm only for lint',
    { ...manifest({ lint: 'eslint' }), Makefile: 'test:\n\t./check\n', 'pyproject.toml': '[tool.codespell]\n' },
    { kinds: ['npm', 'make'], gates: { lint: 'npm run lint', test: 'make test' } },
  ],
  [
    'plain pytest',
    { 'test_a.py': 'def test_a(): pass' },
    { setup: 'python3 -m venv --system-site-packages .venv && .venv/bin/pip install pytest' },
  ],
  [
    'Poetry',
    { 'pyproject.toml': '[tool.poetry.group.test]\noptional = true\n', 'poetry.lock': '', 'tests/test_a.py': '' },
    {
      setup: expect.stringContaining('poetry install --no-interaction --with test'),
      gates: { test: 'poetry run python -m pytest' },
    },
  ],
  [
    'CMake, with tests that are off by default',
    {
      'CMakeLists.txt': 'project(a)\noption(A_BUILD_TESTS "" OFF)\n',
      'tests/CMakeLists.txt': 'add_test(NAME a COMMAND a)\n',
      '.gitignore': 'build/\n',
    },
    {
      setup: undefined,
      gates: {
        build: expect.stringMatching(/^cmake -S . -B build -DA_BUILD_TESTS=ON && cmake --build build/),
        test: 'ctest --test-dir build --output-on-failure --no-tests=error',
      },
      cache: ['build'],
    },
  ],
  [
    'CMake that downloads',
    { 'CMakeLists.txt': 'project(a)\nFetchContent_Declare(b)\n' },
    { setup: 'cmake -S . -B build' },
  ],
  [
    'Maven, with modules',
    { 'pom.xml': '', mvnw: '', 'core/pom.xml': '', ...javaTest },
    {
      kinds: ['maven'],
      setup: expect.stringMatching(/^\(.\/mvnw -B -q test .* && .\/mvnw -B -q clean$/),
      gates: { test: './mvnw -B -o test' },
    },
  ],
  [
    'Gradle',
    { 'build.gradle.kts': '', gradlew: '', ...javaTest },
    { gates: { test: './gradlew --no-daemon --offline check' } },
  ],
  ['Maven beside Gradle', { 'pom.xml': '', 'build.gradle': '', ...javaTest }, { kinds: ['maven'] }],
  [
    'Bundler',
    { Gemfile: '', 'Gemfile.lock': '', '.rubocop.yml': '', 'spec/a_spec.rb': '' },
    {
      relock: 'bundle lock',
      gates: { lint_fix: 'bundle exec rubocop -a', lint: 'bundle exec rubocop', test: 'bundle exec rspec' },
    },
  ],
  [
    'Rake',
    { Gemfile: '', Rakefile: 'Rake::TestTask.new', 'test/test_a.rb': '' },
    { gates: { test: 'bundle exec rake test' } },
  ],
  [
    '.NET',
    { 'A.sln': '', 'src/A/A.csproj': '', 'tests/T/T.csproj': '<PackageReference Include="Microsoft.NET.Test.Sdk" />' },
    { kinds: ['dotnet'], setup: 'dotnet restore', gates: { test: 'dotnet test --no-restore' } },
  ],
  [
    'several projects',
    {
      'web/package.json': '{ "scripts": { "test": "jest" } }',
      'web/package-lock.json': '',
      'my api/go.mod': '',
      'my api/a_test.go': '',
      'examples/a/package.json': '{}',
    },
    {
      kinds: ['go in my api', 'npm in web'],
      gates: { test: "(cd 'my api' && go test ./...) && (cd web && npm run test)" },
    },
  ],
  [
    'the members of a workspace',
    { ...manifest({}, { workspaces: ['web'] }), 'web/package.json': '{}' },
    { kinds: ['npm'] },
  ],
  ['husky', { '.husky/pre-commit': 'lint-staged\n' }, { preCommit: `${BINS} sh -e .husky/pre-commit` }],
  ['pre-commit', { '.pre-commit-config.yaml': '' }, { preCommit: 'pre-commit run --all-files' }],
  ['lefthook', { 'lefthook.yml': 'pre-commit:\n' }, { preCommit: `${BINS} lefthook run pre-commit --all-files` }],
  ['hooks for other events', { 'lefthook.yml': 'pre-push:\n', '.husky/pre-push': '' }, { preCommit: undefined }],
])('%s', async (_, files, expected) => {
  const project = await detect(files);
  expect(project).toMatchObject(expected);
  expect(await detect(asWindowsSaves(files))).toEqual(project);
});

test.each<[Files, string | undefined]>([
  [{ test: 'echo "Error: no test specified" && exit 1' }, undefined],
  [{ test: 'echo none yet' }, undefined],
  [{ test: 'echo testing && jest -w 2 --watchAll=false' }, 'npm run test'],
  [{ test: 'jest --watch', 'test:ci': 'jest' }, 'npm run test:ci'],
  [{ test: 'NODE_ENV=test jest --watchAll --coverage' }, `${BINS} NODE_ENV=test jest --coverage`],
  [{ test: 'vitest watch' }, `${BINS} vitest run`],
  [{ test: 'mocha -w spec' }, `${BINS} mocha spec`],
  [{ test: 'ng test' }, `${BINS} ng test --watch=false`],
  [{ test: 'nodemon --exec mocha' }, undefined],
  [{ test: 'npm run unit', unit: 'jest --watch' }, undefined],
  [{ test: 'lerna run test' }, 'npm run test'],
  [{ test: 'sh all.test.sh' }, 'npm run test'],
  [{ test: 'node test/upload.js' }, 'npm run test'],
])('the scripts %j give the test gate %s', async (scripts, expected) => {
  expect((await detect(manifest(scripts))).gates.test).toBe(expected);
});

test.each<[string, Files]>([
  ['Go', { 'go.mod': '', 'a.go': '' }],
  ['Cargo', { 'Cargo.toml': '', 'src/main.rs': 'fn main() {}' }],
  ['CMake', { 'CMakeLists.txt': 'project(a)\nenable_testing()\n# add_test(a)\n' }],
  ['Maven', { 'pom.xml': '' }],
  ['Gradle', { 'build.gradle': '' }],
  ['.NET', { 'a.csproj': '' }],
  ['Bundler', { Gemfile: '', Rakefile: 'Rake::TestTask.new' }],
  ['node --test', manifest({ test: 'node --test' })],
  ['a script that hides its failure', manifest({ test: 'jest || true' })],
  ['a script that publishes', manifest({ test: 'jest', posttest: 'npm publish' })],
  ['an empty make target', { Makefile: 'test:\n\t@echo none yet\n' }],
  ['a recipe that may fail', { Makefile: 'test:\n\t-./check\n' }],
])('%s, with nothing that can fail a change, gives no test gate', async (_, files) => {
  expect((await detect(files)).gates.test).toBeUndefined();
});

test.each<[Files, string | undefined, string | undefined]>([
  [{ lint: 'eslint --fix src' }, `${BINS} eslint src`, 'npm run lint'],
  [
    { lint: 'npm run pretty && eslint .', pretty: 'prettier -w .' },
    `${BINS} prettier . --check && ${BINS} eslint .`,
    'npm run lint',
  ],
  [{ format: 'prettier --write .' }, undefined, 'npm run format'],
  [{ 'format:check': 'prettier --check .' }, 'npm run format:check', `${BINS} prettier . --write`],
  [{ lint: 'prettier src' }, `${BINS} prettier src --check`, `${BINS} prettier src --write`],
  [{ lint: 'node tidy.js --fix' }, undefined, 'npm run lint'],
])('the scripts %j check with %s and write with %s', async (scripts, lint, fix) => {
  const { gates } = await detect(manifest(scripts));
  expect([gates.lint, gates.lint_fix]).toEqual([lint, fix]);
});

test('a script that tests a member of the workspace does not count as watching', async () => {
  const files = {
    ...manifest({ test: 'npm test -w a' }, { workspaces: ['a'] }),
    'a/package.json': '{ "scripts": { "test": "jest" } }',
  };
  expect((await detect(files)).gates.test).toBe('npm run test');
});

test('the gate made from a watching script ends, green or red', async () => {
  const { gates } = await detect(manifest({ test: 'node --watch check.js' }));
  for (const code of [0, 3]) {
    writeFileSync(join(top, 'check.js'), `process.exit(${code})`);
    expect((await execa('sh', ['-c', gates.test], { cwd: top, reject: false })).exitCode).toBe(code);
  }
});

test.each([
  ['package.json', '{ "scripts": '],
  ['package.json', '{ "scripts": [] }'],
  ['pyproject.toml', '[project'],
])('a %s that holds %s is named in the error', async (path, text) => {
  const error = await detect({ [path]: text }).catch((error) => error);
  expect(error).toBeInstanceOf(FleetError);
  expect(error.message).toContain(`${path} cannot be read`);
});
