import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { detectProject } from '../../lib/config/detect/detect.ts';
import { FleetError } from '../../lib/errors.ts';

type Files = Record<string, string>;

const BINS = 'PATH="$PWD/node_modules/.bin:$PATH"';
const VENV = 'PATH="$PWD/.venv/bin:$PATH"';
const manifest = (scripts: Files = {}, rest = {}) => ({ 'package.json': JSON.stringify({ scripts, ...rest }) });

let top: string;
beforeEach(() => void (top = mkdtempSync(join(tmpdir(), 'fleet-detect-'))));
afterEach(() => rmSync(top, { recursive: true }));

function detect(files: Files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(top, path)), { recursive: true });
    writeFileSync(join(top, path), text);
  }
  return detectProject(top);
}

const asWindowsSaves = (files: Files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [path, `\uFEFF${text.replaceAll('\n', '\r\n')}`]));

test('an unknown project gets no commands', async () => {
  expect(await detect({ 'README.md': '', test: '' })).toEqual({ kinds: [], gates: {}, cache: [] });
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
    { 'pyproject.toml': '[dependency-groups]\ntest = ["pytest"]\ndocs = []\n[tool.ruff]\n', 'uv.lock': '' },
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
    { 'requirements.txt': '', 'manage.py': '' },
    { gates: { test: `${VENV} python3 manage.py test --noinput` } },
  ],
  [
    'Cargo',
    { 'Cargo.toml': '', 'Cargo.lock': '', '.gitignore': '/target/\n*.lock\n!Cargo.lock\n' },
    { setup: 'cargo fetch --locked', gates: { test: 'cargo test --offline --workspace' }, cache: ['target'] },
  ],
  ['Cargo with no lockfile and nothing ignored', { 'Cargo.toml': '' }, { setup: 'cargo fetch', cache: [] }],
  ['Go', { 'go.mod': '' }, { relock: 'go mod tidy', gates: { test: 'go test ./...' } }],
  ['a Go workspace', { 'go.work': '' }, { gates: { test: "go test $(go list -m -f '{{.Path}}/...')" } }],
  [
    'make',
    { Makefile: 'all: app\ntest := 1\n.PHONY: build\nlint check: app\n\t./app\n' },
    { kinds: ['make'], gates: { build: 'make all', lint: 'make lint', test: 'make check' } },
  ],
  [
    'npm and Cargo, wrapped by make',
    { ...manifest({ test: 'jest' }), 'package-lock.json': '', 'Cargo.toml': '', Makefile: 'test:\n' },
    {
      kinds: ['npm', 'cargo'],
      setup: 'npm ci && cargo fetch',
      gates: { test: 'npm run test && cargo test --offline --workspace' },
    },
  ],
  [
    'make, with npm only for lint',
    { ...manifest({ lint: 'eslint' }), Makefile: 'test:\n', 'pyproject.toml': '[tool.codespell]\n' },
    { kinds: ['npm', 'make'], gates: { lint: 'npm run lint', test: 'make test' } },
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
  [{ test: 'npm test -w packages/a' }, 'npm run test'],
])('the scripts %j give the test gate %s', async (scripts, expected) => {
  expect((await detect(manifest(scripts))).gates.test).toBe(expected);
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
