import { basename, dirname, join } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import * as z from 'zod';
import type { ShellInvocation } from '../../../protection/gates/command-walker.ts';
import { wrappedCommand } from '../../../protection/gates/programs.ts';
import { child } from '../../../protection/paths.ts';
import { mapOf } from '../ci/ci-job.ts';
import { argument, chain, type CommandLine, type ProjectCommands } from '../project-commands.ts';
import type { ProjectFiles } from '../project-files.ts';
import { packageName, PYTHON_TOOLS, type PythonNeeds, pythonNeeds } from './python-needs.ts';

const PROGRAMS = new RegExp(`^(?:python[\\d.]*|unittest|py\\.test|uv|poetry)$|${PYTHON_TOOLS.source}`);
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

interface Installer extends Pick<ProjectCommands, 'kind' | 'setup' | 'relock'> {
  /** Put before a program's name, runs it from `.venv`. */
  exec: string;
  /** Put before packages, adds them to `.venv`. One that is there already is left at its version. */
  add: string;
}

const withVenv = (home: string): string => `PATH="$PWD/${child(home.replace(/["$`\\]/g, '\\$&'), '.venv')}/bin:$PATH"`;

export function pythonCommands(files: ProjectFiles, ci: ShellInvocation[]): ProjectCommands | undefined {
  const pyproject = files.parse('pyproject.toml', parseToml, pyprojectSchema);
  const { project, tool } = pyproject;
  const requirements = files.find(
    `{requirements,requirements[-_]${SUFFIX},${SUFFIX}[-_]requirements}.txt`,
    `requirements/{base,${FOR_TESTS.join(',')}}.txt`,
  );
  const configuresPytest = 'pytest' in tool || files.has('pytest.ini', 'conftest.py');
  const isUv = files.has('uv.lock') || ('uv' in tool && (project !== undefined || requirements.length === 0));
  const isPoetry = !isUv && (files.has('poetry.lock') || 'poetry' in tool);
  const isPackage =
    files.has('setup.py') || 'build-system' in pyproject || (project !== undefined && requirements.length === 0);
  const isDeclared = isUv || isPoetry || isPackage || requirements.length > 0 || configuresPytest;
  // With nothing else to show that this is a Python project, tests further down are another project's.
  const testFiles = isDeclared
    ? files.find(`**/${TEST_FILES}`)
    : files.find(TEST_FILES, `{tests,test,src}/**/${TEST_FILES}`);
  const hasTests = configuresPytest || testFiles.length > 0;
  if (!isDeclared && !hasTests) return undefined;

  // pytest runs unittest's tests too. unittest would miss pytest's, and pass for having found none.
  const needs = pythonNeeds(files, ci);
  const mentionsPytest = ['pyproject.toml', ...requirements].some((path) => files.text(path).includes('pytest'));
  const isDjango = files.has('manage.py') && !mentionsPytest;
  const unittest = isDjango || configuresPytest || mentionsPytest ? undefined : unittestRun(files, testFiles);
  const ciRunsOther =
    ci.some(({ words }) => words[0] === 'unittest') && !needs.packages.map(packageName).includes('pytest');
  const pytest = !isDjango && !unittest && (hasTests || mentionsPytest);
  const ruff = 'ruff' in tool || files.has('ruff.toml', '.ruff.toml');
  const tools = [...(pytest && !ciRunsOther ? ['pytest'] : []), ...(ruff ? ['ruff'] : [])];
  const preCommit = needs.packages.find((name) => packageName(name) === 'pre-commit');
  const extras = [
    ...needs.requirements.filter((path) => !requirements.includes(path)).map((path) => `-r ${argument(path)}`),
    ...needs.packages.filter((name) => !tools.includes(name) && name !== preCommit).map(argument),
  ];
  const { exec, add, ...installer } = isUv
    ? uv(files, pyproject, needs, tools)
    : isPoetry
      ? poetry(files, pyproject, needs, tools)
      : pip(pyproject, needs, {
          requirements,
          isPackage,
          tools,
          hasExtras: extras.length > 0 || preCommit !== undefined,
        });
  const run = (command: string): string => `${exec} ${command}`.trim();
  return {
    ...installer,
    programs: PROGRAMS,
    extraSetup: [
      extras.length > 0 && `${add} ${extras.join(' ')}`,
      // Its hooks come from other repositories, which can fail apart from the registry.
      preCommit !== undefined && `${add} ${argument(preCommit)} && ${run('pre-commit install-hooks')}`,
    ],
    gates: {
      lint_fix: [ruff && run('ruff check --fix-only')],
      lint: [ruff && run('ruff check')],
      test: [
        pytest && run('python -m pytest'),
        unittest && run(unittest),
        isDjango && run('python3 manage.py test --noinput'),
      ],
    },
    lacksTests: !hasTests && files.find('**/test*.py', '**/test{,s}/**/*.py').length === 0,
    hasMembers: hasTests && (isUv || isPoetry || isPackage),
    adapt: (command, home) => `${home === '' ? exec : withVenv(home)} ${withoutRunner(command)}`.trim(),
  };
}

/**
 * CI's `uv run` or `poetry run` may install, and may not be the installer that `setup` uses. A test runner is started as
 * a module: one from further down PATH would test whatever copy of the package is installed beside it.
 */
function withoutRunner({ words, written }: CommandLine): string {
  const inner = /^(?:uvx?|poetry|pipenv|pdm|pipx)$/.test(words[0] ?? '') ? wrappedCommand(words) : undefined;
  return written
    .slice(inner ? -inner.length : 0)
    .join(' ')
    .replace(/^(?:python3 -m )?py\.?test(?= |$)/, 'python -m pytest')
    .replace(/^coverage /, 'python -m coverage ');
}

/** The standard library's runner, where it is sure to find every test: they are its own kind, and in one folder. */
function unittestRun(files: ProjectFiles, tests: string[]): string | undefined {
  const [folder, ...others] = new Set(tests.map(dirname));
  const isPlain = (path: string): boolean => {
    const text = files.text(path);
    return basename(path).startsWith('test_') && /\bTestCase\b/.test(text) && !NEEDS_PYTEST.test(text);
  };
  if (!folder || others.length > 0 || !['.', 'test', 'tests'].includes(folder) || !tests.every(isPlain))
    return undefined;
  if (files.has(join(folder, 'conftest.py'))) return undefined;
  const top = files.has(join(folder, '__init__.py')) ? ' -t .' : '';
  return `python3 -m unittest discover -s ${folder}${top}`;
}

function uv(files: ProjectFiles, pyproject: Pyproject, needs: PythonNeeds, tools: string[]): Installer {
  const locked = files.tracks('uv.lock');
  const sync = [
    locked ? 'uv sync --locked --all-packages' : 'uv sync --all-packages',
    ...wanted(pyproject.project?.['optional-dependencies'], needs.extras).map((extra) => `--extra ${extra}`),
    ...wanted(pyproject['dependency-groups'], needs.groups).map((group) => `--group ${group}`),
  ];
  const add = 'uv pip install';
  return {
    kind: 'uv',
    setup: chain([sync.join(' '), tools.length > 0 && `${add} ${tools.join(' ')}`]),
    relock: locked ? 'uv lock' : undefined,
    exec: 'uv run --no-sync',
    add,
  };
}

function poetry(files: ProjectFiles, pyproject: Pyproject, needs: PythonNeeds, tools: string[]): Installer {
  const own = mapOf(pyproject.tool.poetry);
  const optional = Object.entries(mapOf(own.group)).filter(([, group]) => mapOf(group).optional === true);
  const install = [
    // Poetry names an environment elsewhere after the checkout's path, which is not the same for every gate.
    'POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction',
    ...wanted({ ...pyproject.project?.['optional-dependencies'], ...mapOf(own.extras) }, needs.extras).map(
      (extra) => `--extras ${extra}`,
    ),
    ...wanted(Object.fromEntries(optional), needs.groups).map((group) => `--with ${group}`),
  ];
  const add = 'poetry run pip install';
  return {
    kind: 'poetry',
    setup: chain([install.join(' '), tools.length > 0 && `${add} ${tools.join(' ')}`]),
    // Poetry 1 upgrades everything without this option, which Poetry 2 refuses.
    relock: files.tracks('poetry.lock') ? '(poetry lock --no-update 2>/dev/null || poetry lock)' : undefined,
    exec: 'poetry run',
    add,
  };
}

function pip(
  pyproject: Pyproject,
  needs: PythonNeeds,
  {
    requirements,
    isPackage,
    tools,
    hasExtras,
  }: { requirements: string[]; isPackage: boolean; tools: string[]; hasExtras: boolean },
): Installer {
  // Extras that setup.py or setup.cfg declare are known only from CI.
  const declared =
    pyproject.project?.['optional-dependencies'] ?? Object.fromEntries(needs.extras.map((name) => [name, []]));
  const extras = wanted(declared, needs.extras);
  const groups = wanted(pyproject['dependency-groups'], needs.groups);
  const own = [
    ...requirements.map((path) => `-r ${path}`),
    // Editable, so that gates test the checkout and not a copy from the time of the setup.
    ...(isPackage ? [extras.length > 0 ? `-e '.[${extras.join(',')}]'` : '-e .'] : []),
    ...groups.map((group) => `--group ${group}`),
  ];
  const add = '.venv/bin/pip install';
  if (own.length + tools.length === 0 && !hasExtras) return { kind: 'python', exec: '', add };
  return {
    kind: 'pip',
    setup: chain([
      // A project that declares no dependencies relies on what is installed.
      own.length > 0 ? 'python3 -m venv .venv' : 'python3 -m venv --system-site-packages .venv',
      groups.length > 0 && `${add} 'pip>=25.1'`,
      own.length + tools.length > 0 && `${add} ${[...own, ...tools].join(' ')}`,
    ]),
    exec: withVenv(''),
    add,
  };
}

/** Those of a project's extras or groups that have a usual name, or that CI installs. */
function wanted(named: Record<string, unknown> = {}, byCi: string[]): string[] {
  return Object.keys(named).filter(
    (name) => /^\w[\w.-]*$/.test(name) && (byCi.includes('*') || [...FOR_TESTS, ...byCi].includes(name)),
  );
}
