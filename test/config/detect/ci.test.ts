import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { asWindowsSaves, BINS, detect, type Files, manifest, top, VENV } from './checkout.ts';

const WORKFLOW = '.github/workflows/ci.yml';
const workflow = (jobs: object, on: unknown = ['push']) => ({ [WORKFLOW]: stringify({ on, jobs }) });
const running = (...scripts: string[]) => workflow({ checks: { steps: scripts.map((run) => ({ run })) } });
const GOFMT = '(unformatted=$(gofmt -l .) && echo "$unformatted" && test -z "$unformatted")';

test("CI's types, format, lint and tests each go to their gate, in place of the usual scripts", async () => {
  const files = {
    ...manifest({ test: 'jest', 'test:all': 'jest --all', style: 'eslint .', types: 'tsc --noEmit', build: 'tsup' }),
    ...running('npm ci', 'npm run types\nnpm run style', 'npx prettier --check .', 'npm run test:all'),
  };
  const project = await detect(files);
  expect(project.gates).toEqual({
    build: 'npm run types',
    lint_fix: `${BINS} prettier . --write`,
    lint: 'npm run style && npx prettier --check .',
    test: 'npm run test:all',
  });
  expect(await detect(asWindowsSaves(files))).toEqual(project);
});

test.each<[string, string | undefined]>([
  ['ruff check . || true', undefined],
  ['ruff check . || exit 1', 'ruff check .'],
  ['ruff check . | tee log', 'ruff check .'],
  ['ruff check . &', undefined],
  ['flake8 --exit-zero', undefined],
  ['flake8 --version', undefined],
  ['black .', undefined],
  ['black .\ngit diff --exit-code', 'black . --check'],
  ['black --diff .', 'black . --check'],
  ['ruff check --fix', 'ruff check'],
  ['codespell -w', 'codespell'],
  ['ktlint -F src', 'ktlint src'],
  ['cppcheck src', 'cppcheck --error-exitcode=1 src'],
  ['cppcheck --error-exitcode=2 src', 'cppcheck --error-exitcode=2 src'],
  ['mvn checkstyle:checkstyle', undefined],
  ['isort --check .\nisort --diff --check-only .', 'isort --check .'],
  ['ls a | xargs flake8\nls b | xargs flake8', 'ls a | xargs flake8 && ls b | xargs flake8'],
  ["CIBW_SKIP=cp38 FLAGS='' PIPELINE=a flake8", 'PIPELINE=a flake8'],
  ['cargo fmt --all', undefined],
  ['gofmt -w .', undefined],
  ['gofmt -l .', GOFMT],
  ['test -z "$(gofmt -l .)"', GOFMT],
  ['if [[ -n $(gofmt -d .) ]]; then exit 1; fi', GOFMT],
  ['out=$(gofmt -l .)', GOFMT],
  ['clang-format --dry-run a.c', 'clang-format a.c --dry-run -Werror'],
  ["git ls-files '*.sh' | xargs shellcheck", "git ls-files '*.sh' | xargs shellcheck"],
  ['DIR=src\nexport STRICT=1\nflake8 "$DIR" \\\n  --count', 'STRICT=1 flake8 "src" --count'],
  ['cd sub\nflake8\ncd ..\npylint a', '(cd sub && flake8) && pylint a'],
  ['(cd sub && flake8)\npylint a', '(cd sub && flake8) && pylint a'],
  ['for d in a b; do flake8 $d; done', 'flake8 a && flake8 b'],
  ['cd /elsewhere && flake8', undefined],
  ['sh sub/tidy.sh', undefined],
  ['sh sub/lint.sh', 'sh sub/lint.sh'],
  ['make fmt', undefined],
  ['make fmt && git diff --exit-code', GOFMT],
  ['make lint', GOFMT],
])('%j gives the lint gate %s', async (script, lint) => {
  const files = { 'sub/tidy.sh': 'black .\n', 'sub/lint.sh': 'flake8\n', Makefile: 'fmt:\n\tgofmt -w .\n' };
  if (script === 'make lint') files.Makefile = 'lint:\n\tgofmt -l .\n';
  expect((await detect({ ...files, ...running(script) })).gates.lint).toBe(lint);
});

test.each([
  ['', 0, 0],
  ['a.go', 0, 1],
  ['', 2, 2],
])('where gofmt lists %j and exits %i, its gate exits %i', async (listed, code, expected) => {
  const { gates } = await detect({ ...running('gofmt -l .'), gofmt: `#!/bin/sh\nprintf '${listed}'; exit ${code}\n` });
  chmodSync(join(top, 'gofmt'), 0o755);
  const { exitCode } = await execa('/bin/sh', ['-c', gates.lint], { env: { PATH: top }, reject: false });
  expect(exitCode).toBe(expected);
});

test.each([
  'npm publish',
  'npm run ship',
  'npm run test:deploy',
  'npx semantic-release',
  'make check',
  'sh ci/test.sh',
  'mvn verify deploy',
  './gradlew test publishToSonatype',
  'twine upload dist/*',
])('%s is neither copied nor suggested', async (script) => {
  const { gates, notCopied, setup } = await detect({
    ...manifest({ test: 'jest', ship: 'jest && npm publish', 'test:deploy': 'node go.js' }),
    Makefile: 'check: push\n\tpytest\npush:\n\tdocker push a\n',
    'ci/test.sh': 'pytest\ngit push\n',
    'pom.xml': '',
    ...running('npm test', script),
  });
  expect([gates, notCopied]).toEqual([{ test: 'npm run test' }, []]);
  expect(setup).not.toContain('deploy');
});

describe('GitHub Actions', () => {
  const steps = [{ run: 'flake8' }];
  test.each<[string, Files]>([
    ['on tags', workflow({ a: { steps } }, { push: { tags: ['v*'] } })],
    ['on a schedule', workflow({ a: { steps } }, { schedule: [] })],
    ['that deploys', workflow({ a: { environment: 'production', steps } })],
    ['that is named for a release', workflow({ publish: { steps } })],
    ['on Windows', workflow({ a: { 'runs-on': 'windows-latest', steps } })],
    ['that may fail', workflow({ a: { 'continue-on-error': true, steps } })],
    ['for other events', workflow({ a: { if: "github.event_name == 'release'", steps } })],
    [
      'in another repository',
      workflow({ a: { steps: [{ uses: 'actions/checkout@v4', with: { repository: 'a/b' } }, ...steps] } }),
    ],
  ])('a job %s gives no gate', async (_, files) => {
    expect((await detect(files)).gates).toEqual({});
  });

  test('a matrix gives each different command once, as it runs on Linux', async () => {
    const matrix = {
      os: ['macos-14', 'ubuntu-24.04'],
      version: [1, 2],
      tool: ['flake8', 'pylint'],
      include: [{ os: 'ubuntu-24.04', version: 'nightly', tool: 'bandit' }],
    };
    const job = {
      'runs-on': '${{ matrix.os }}',
      if: 'needs.changes.outputs.code',
      strategy: { matrix },
      steps: [{ run: '${{ matrix.tool }} src' }, { run: 'yamllint .', if: "runner.os == 'macOS'" }],
    };
    expect((await detect(workflow({ job }))).gates.lint).toBe('flake8 src && pylint src');
  });

  test('local workflows and actions are followed, and known actions give their command', async () => {
    const { gates } = await detect({
      ...workflow({ a: { uses: './.github/workflows/shared.yml', with: { target: 'src' } } }),
      '.github/workflows/shared.yml': stringify({
        on: 'workflow_call',
        jobs: {
          b: {
            steps: [
              { uses: './lint', with: { path: '${{ inputs.target }}' } },
              { uses: 'golangci/golangci-lint-action@v6' },
            ],
          },
        },
      }),
      'lint/action.yml': stringify({ runs: { steps: [{ run: 'flake8 ${{ inputs.path }}', shell: 'bash' }] } }),
    });
    expect(gates.lint).toBe('flake8 src && golangci-lint run');
  });

  test('a check that needs a secret is named, and the usual one stays', async () => {
    const scripts = manifest({ test: 'jest', 'test:e2e': 'playwright test' });
    const project = await detect({
      ...scripts,
      ...running('npm test -- --key=${{ secrets.KEY }}', 'npm run test:e2e'),
    });
    expect(project).toMatchObject({
      gates: { test: 'npm run test:e2e && npm run test' },
      notCopied: ['npm test -- --key=…'],
    });
  });

  test('a file that is not YAML is named, and the others are read', async () => {
    const project = await detect({ ...running('flake8'), '.github/workflows/broken.yml': 'on: [push\n' });
    expect(project).toMatchObject({ gates: { lint: 'flake8' }, unreadable: [expect.stringContaining('broken.yml')] });
  });
});

test('GitLab CI, with includes, extends, references and jobs that judge no change', async () => {
  const { gates } = await detect({
    'api/a.py': '',
    'ci/base.yml':
      '.api:\n  before_script: [cd api]\n  variables: { TARGET: a }\n.style:\n  script: [flake8 $TARGET]\n',
    '.gitlab-ci.yml': `include: [{ local: /ci/base.yml }, { template: Security.yml }]
lint:
  extends: .api
  script:
    - !reference [.style, script]
types:
  parallel: { matrix: [{ PART: [a, b] }] }
  script: mypy $PART
optional: { script: pylint a, allow_failure: true }
by-hand: { script: pylint b, when: manual }
tagged: { script: pylint c, rules: [{ if: $CI_COMMIT_TAG }] }
ship: { script: pylint d, stage: deploy }
`,
  });
  expect(gates).toEqual({ build: 'PART=a mypy a && PART=b mypy b', lint: '(cd api && TARGET=a flake8 a)' });
});

test("Python's checks run from the environment, into which setup puts what CI installs for them", async () => {
  const project = await detect({
    'pyproject.toml': '[project.optional-dependencies]\ntypes = []\ngpu = []\n',
    'tests/test_a.py': '',
    ...running("pip install -e '.[types]' black==24.1 twine", 'black --check .\nmypy src\npytest -x'),
  });
  expect(project.setup).toBe(
    "python3 -m venv .venv && .venv/bin/pip install -e '.[types]' pytest && .venv/bin/pip install black==24.1 mypy",
  );
  expect(project.gates).toMatchObject({
    build: `${VENV} mypy src`,
    lint_fix: `${VENV} black .`,
    test: `${VENV} python -m pytest -x`,
  });
});

test.each<Files>([
  {
    'tox.ini':
      '[tox]\nenvlist = py312, style\n[testenv]\ncommands = pytest {posargs:tests}\n[testenv:style]\ndeps = flake8\ncommands =\n  flake8\n',
  },
  {
    'tox.toml':
      'env_list = ["py312", "style"]\nenv_run_base.commands = [["pytest", { replace = "posargs", default = ["tests"] }]]\nenv.style.commands = [["flake8"]]\n',
  },
])('tox is replaced by what it runs', async (tox) => {
  const { gates, setup } = await detect({ ...tox, 'setup.py': '', 'tests/test_a.py': '', ...running('tox') });
  expect(gates).toEqual({ lint: `${VENV} flake8`, test: `${VENV} python -m pytest tests` });
  expect(setup).toMatch(/pip install flake8$/);
});

test.each<[string[], string[]]>([
  [['pytest', 'python -m pytest -v'], ['pytest']],
  [['pytest', 'pytest --cov=a'], ['pytest --cov=a']],
  [
    ['pytest a', 'pytest b'],
    ['pytest a', 'pytest b'],
  ],
  [
    ['pytest', 'coverage run -m pytest', 'coverage report --fail-under=90'],
    ['coverage run -m pytest', 'coverage report --fail-under=90'],
  ],
  [['pytest', 'coverage report --fail-under=90'], ['pytest']],
])('where CI runs %j, the test gate runs the modules %j', async (scripts, modules) => {
  const { gates } = await detect({ 'setup.py': '', 'tests/test_a.py': '', ...running(...scripts) });
  expect(gates.test).toBe(modules.map((module) => `${VENV} python -m ${module}`).join(' && '));
});

test.each<[Files, string]>([
  [{ test: 'mocha', more: 'c8 npm test' }, 'npm run more'],
  [{ test: 'jest', more: 'jest --ci' }, 'npm run test'],
  [{ test: 'jest', more: 'jest && playwright test' }, 'npm run more'],
  [{ test: 'jest && node check.js', more: 'jest --coverage' }, 'npm run test && npm run more'],
  [{ test: 'DB=a mocha', more: 'DB=b mocha' }, 'npm run test && npm run more'],
  [{ test: 'mocha', more: 'DB=b mocha' }, 'npm run test && npm run more'],
])('where CI runs the scripts %j, the test gate is %s', async (scripts, expected) => {
  expect((await detect({ ...manifest(scripts), ...running('npm test', 'npm run more') })).gates.test).toBe(expected);
});

test('setup and relock are as lenient as the install of CI', async () => {
  const { setup, relock } = await detect({
    ...manifest({ test: 'jest' }),
    'package-lock.json': '',
    ...running('npm install -g npm --force', 'npm ci --legacy-peer-deps', 'npm test'),
  });
  expect([setup, relock]).toEqual([
    'npm ci --legacy-peer-deps',
    'npm install --package-lock-only --ignore-scripts --legacy-peer-deps',
  ]);
});

test("Maven's checks run offline, and setup fetches what they use", async () => {
  const files = {
    'pom.xml': '',
    'src/test/java/ATest.java': '',
    ...running('mvn -B spotless:check', 'mvn -U install'),
  };
  const { gates, setup } = await detect(files);
  expect(gates).toEqual({ lint: 'mvn -B -o spotless:check', test: 'mvn -B -o verify' });
  expect(setup.match(/(?<=mvn -B -q )\S+/g)).toEqual(['spotless:check', 'verify', 'clean']);
});

test("CMake's usual gates take CI's options, and a test of the installed package is named", async () => {
  const { gates, notCopied } = await detect({
    'CMakeLists.txt': 'project(a)\nadd_test(a)\n',
    ...running(
      'cmake -B out -DSTRICT=ON -DCMAKE_BUILD_TYPE=Debug',
      'ctest --test-dir out',
      'ctest --build-and-test user out2',
    ),
  });
  expect(gates.build).toMatch(/^cmake -S . -B build -DSTRICT=ON &&/);
  expect(gates.test).toBe('ctest --test-dir build --output-on-failure --no-tests=error');
  expect(notCopied).toEqual(['ctest --build-and-test user out2']);
});

test('a test command of CI is no gate where there are no tests', async () => {
  expect((await detect({ 'go.mod': '', ...running('go test ./...') })).gates.test).toBeUndefined();
});
