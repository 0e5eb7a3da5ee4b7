import { basename, dirname, join } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import { chain, type ProjectCommands } from './project-commands.ts';
import type { ProjectFiles } from './project-files.ts';

/** The usual names of the extras, groups and requirements files that tests need. */
const FOR_TESTS = ['dev', 'test', 'tests', 'testing'];
const SUFFIX = `{${FOR_TESTS.join(',')}}`;
const TEST_FILES = '{test_*,*_test}.py';
const NEEDS_PYTEST = /\bpytest\b|^(?:async )?def test|^class Test\w*(?:\((?:object)?\))?:/m;

const table = z.record(z.string(), z.unknown());
const pyprojectSchema = z.object({
  'build-system': table.optional(),
  project: z.object({ 'optional-dependencies': table.optional() }).optional(),
  'dependency-groups': table.optional(),
  tool: table.default({}),
});
type Pyproject = z.output<typeof pyprojectSchema>;

interface Installer extends Omit<ProjectCommands, 'gates'> {
  /** Put before a program's name, runs it from `.venv`. */
  exec: string;
}

export function pythonCommands(checkout: ProjectFiles): ProjectCommands | undefined {
  const pyproject = checkout.parse('pyproject.toml', parseToml, pyprojectSchema);
  const { project, tool } = pyproject;
  const requirements = [
    ...checkout.find('.', `{requirements,requirements[-_]${SUFFIX},${SUFFIX}[-_]requirements}.txt`),
    ...checkout.find('requirements', `{base,${FOR_TESTS.join(',')}}.txt`),
  ];
  const configuresPytest = 'pytest' in tool || checkout.has('pytest.ini', 'conftest.py');
  const testFiles = [
    ...checkout.find('.', TEST_FILES),
    ...['tests', 'test', 'src'].flatMap((folder) => checkout.find(folder, `**/${TEST_FILES}`)),
  ];
  const hasTests = configuresPytest || testFiles.length > 0;
  const isUv = checkout.has('uv.lock') || ('uv' in tool && (project !== undefined || requirements.length === 0));
  const isPackage =
    checkout.has('setup.py') || 'build-system' in pyproject || (project !== undefined && requirements.length === 0);
  if (!isUv && !isPackage && requirements.length === 0 && !hasTests) return undefined;

  // pytest runs unittest's tests too. unittest would miss pytest's, and pass for having found none.
  const mentionsPytest = ['pyproject.toml', ...requirements].some((path) => checkout.text(path).includes('pytest'));
  const isDjango = checkout.has('manage.py') && !mentionsPytest;
  const unittest = isDjango || configuresPytest || mentionsPytest ? undefined : unittestRun(checkout, testFiles);
  const pytest = !isDjango && !unittest && (hasTests || mentionsPytest);
  const ruff = 'ruff' in tool || checkout.has('ruff.toml', '.ruff.toml');
  const tools = [...(pytest ? ['pytest'] : []), ...(ruff ? ['ruff'] : [])];
  const { exec, ...installer } = isUv ? uv(checkout, pyproject, tools) : pip(pyproject, requirements, isPackage, tools);
  return {
    ...installer,
    gates: {
      ...(ruff && { lint_fix: `${exec} ruff check --fix-only`, lint: `${exec} ruff check` }),
      ...(pytest && { test: `${exec} python -m pytest` }),
      ...(unittest && { test: `${exec} ${unittest}`.trim() }),
      ...(isDjango && { test: `${exec} python3 manage.py test --noinput`.trim() }),
    },
  };
}

/** The standard library's runner, where it is sure to find every test: they are its own kind, and in one folder. */
function unittestRun(checkout: ProjectFiles, files: string[]): string | undefined {
  const [folder, ...others] = new Set(files.map(dirname));
  const isPlain = (path: string): boolean => {
    const text = checkout.text(path);
    return basename(path).startsWith('test_') && /\bTestCase\b/.test(text) && !NEEDS_PYTEST.test(text);
  };
  if (!folder || others.length > 0 || !['.', 'test', 'tests'].includes(folder) || !files.every(isPlain))
    return undefined;
  if (checkout.has(join(folder, 'conftest.py'))) return undefined;
  const top = checkout.has(join(folder, '__init__.py')) ? ' -t .' : '';
  return `python3 -m unittest discover -s ${folder}${top}`;
}

function uv(checkout: ProjectFiles, pyproject: Pyproject, tools: string[]): Installer {
  const locked = checkout.tracks('uv.lock');
  const sync = [
    locked ? 'uv sync --locked --all-packages' : 'uv sync --all-packages',
    ...forTests(pyproject.project?.['optional-dependencies']).map((extra) => `--extra ${extra}`),
    ...forTests(pyproject['dependency-groups']).map((group) => `--group ${group}`),
  ];
  return {
    kind: 'uv',
    // A tool that the project installs itself is left at its version.
    setup: chain([sync.join(' '), tools.length > 0 && `uv pip install ${tools.join(' ')}`]),
    relock: locked ? 'uv lock' : undefined,
    exec: 'uv run --no-sync',
  };
}

function pip(pyproject: Pyproject, requirements: string[], isPackage: boolean, tools: string[]): Installer {
  const extras = forTests(pyproject.project?.['optional-dependencies']);
  const groups = forTests(pyproject['dependency-groups']);
  const wanted = [
    ...requirements.map((path) => `-r ${path}`),
    // Editable, so that gates test the checkout and not a copy from the time of the setup.
    ...(isPackage ? [extras.length > 0 ? `-e '.[${extras.join(',')}]'` : '-e .'] : []),
    ...groups.map((group) => `--group ${group}`),
    ...tools,
  ];
  if (wanted.length === 0) return { kind: 'python', exec: '' };
  return {
    kind: 'pip',
    setup: chain([
      'python3 -m venv .venv',
      groups.length > 0 && ".venv/bin/pip install 'pip>=25.1'",
      `.venv/bin/pip install ${wanted.join(' ')}`,
    ]),
    exec: 'PATH="$PWD/.venv/bin:$PATH"',
  };
}

function forTests(named: Record<string, unknown> = {}): string[] {
  return FOR_TESTS.filter((name) => name in named);
}
