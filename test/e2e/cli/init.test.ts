import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { parseConfig } from '../../../lib/config/config.ts';
import { newFolder, useNewcomer } from '../../support/newcomer.ts';
import { writeFiles } from '../../support/project.ts';
import { DUMMY_KEY } from '../../support/real-agents.ts';

const fleet = await useNewcomer();

/** A repository with these files committed, and no fleet.yaml. */
function repository(files, env = {}) {
  const project = fleet.project();
  const file = join(project.repo, 'fleet.yaml');
  const options = { cwd: project.repo, env: { ...fleet.env, ANTHROPIC_API_KEY: DUMMY_KEY, ...env } };
  rmSync(file);
  project.commit(files);
  return {
    project,
    file,
    exec: (...args) => fleet.exec(args, options),
    tool: (program, ...args) => execa(program, args, { ...options, extendEnv: false }),
    text: () => readFileSync(file, 'utf8'),
    config: () => parseConfig(readFileSync(file, 'utf8'), 'fleet.yaml'),
    async init(...flags) {
      const { exitCode, stdout, stderr } = await fleet.exec(['init', '--json', ...flags], options);
      if (!stdout) throw new Error(stderr);
      const report = JSON.parse(stdout);
      const verdicts = report.tried.map(({ key, failure }) => `${key} ${failure ? 'red' : 'green'}`);
      return { ...report, exitCode, verdicts };
    },
  };
}

const nodeProject = (scripts = {}) => ({
  'package.json': JSON.stringify({
    name: 'sample',
    scripts: { test: 'node check.js', ...scripts },
    dependencies: { 'is-number': '7.0.0' },
  }),
  'check.js': "require('node:assert').ok(require('is-number')(7));",
  '.gitignore': 'node_modules\n',
});

test('an npm project: a red lint is left out and shown, the rest runs offline, and nothing else is touched', async () => {
  const { project, exec, tool, text, config } = repository(nodeProject({ lint: 'echo untidy code && false' }));
  await tool('npm', 'install', '--package-lock-only', '--no-audit');
  project.commit({});

  const { exitCode, stdout } = await exec('init');
  expect(stdout).toMatch(/green +setup .* npm ci\n +red +lint .*\n +green +test .*\n +green +relock/);
  expect(stdout).toMatch(/lint was red, so it is left out:[^]*untidy code/);
  expect(exitCode).toBe(0);
  expect([config().setup, config().gates]).toEqual(['npm ci', { test: 'npm run test' }]);
  expect(text()).toContain('# lint: npm run lint');
  expect(text().split('\n').length).toBeLessThan(30);
  expect(project.git('status', '--porcelain', '--ignored')).toBe('?? fleet.yaml');
  expect(readdirSync(fleet.root)).toEqual(['root.json']);
  expect((await exec('run', 'Add a feature', '--dry-run')).exitCode).toBe(0);
});

test('a pnpm project', async () => {
  const prefix = newFolder(fleet);
  const { project, tool, init } = repository(nodeProject(), { PATH: `${prefix}/node_modules/.bin:${fleet.env.PATH}` });
  await tool('npm', 'install', '--prefix', prefix, '--no-audit', 'pnpm@9');
  await tool('pnpm', 'install', '--lockfile-only');
  project.commit({});
  expect(await init()).toMatchObject({ kinds: ['pnpm'], verdicts: ['setup green', 'test green', 'relock green'] });
});

test('a Python project: the trial judges the commit, and a red test stays a gate', async () => {
  const { project, init, config } = repository({
    'sums.py': 'def add(a, b):\n    return a - b\n',
    'tests/test_sums.py':
      'import unittest, sums\nclass Sums(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(sums.add(1, 2), 3)\n',
  });
  writeFiles(project.repo, { 'sums.py': 'def add(a, b):\n    return a + b\n' });
  const red = await init();
  expect(red).toMatchObject({ exitCode: 1, tried: [{ key: 'test', failure: expect.stringContaining('-1 != 3') }] });
  expect(red.notes.join()).toContain('uncommitted changes');
  expect(config().gates.test).toContain('unittest');

  project.commit({});
  expect(await init('--force')).toMatchObject({ exitCode: 0, verdicts: ['test green'], problems: [] });
});

test('a Rust project keeps its build folder', async () => {
  const { project, tool, init, config } = repository({
    'Cargo.toml': '[package]\nname = "sample"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
    'src/lib.rs': '#[test]\nfn adds() {\n    assert_eq!("ab".len(), 2);\n}\n',
    '.gitignore': '/target\n',
  });
  await tool('cargo', 'generate-lockfile', '--offline');
  project.commit({});
  const { exitCode, verdicts } = await init();
  expect(verdicts).toEqual(expect.arrayContaining(['setup green', 'build green', 'test green', 'relock green']));
  expect([exitCode, config().sandbox.cache]).toEqual([0, ['target']]);
});

test('a make project: its hook is offered, then becomes a gate, and a red one does not cost the plain lint', async () => {
  const { project, init, text, config } = repository({
    Makefile: 'all:\n\techo built >out\nlint:\n\ttest -e Makefile\ntest:\n\tgrep built out\n',
    '.husky/pre-commit': 'test ! -e forbidden\n',
  });
  const offered = await init();
  expect(offered.verdicts).toEqual(['build green', 'lint green', 'test green']);
  expect(offered.notes.join()).toContain('fleet init --force --pre-commit');
  expect(text()).toMatch(/# lint: make lint && .*\.husky\/pre-commit/);

  await init('--force', '--pre-commit');
  expect(config().gates.lint).toMatch(/^make lint && .*\.husky\/pre-commit$/);

  project.commit({ forbidden: '' });
  const { verdicts } = await init('--force', '--pre-commit');
  expect([verdicts.slice(1, 3), config().gates.lint]).toEqual([['lint green', 'lint red'], 'make lint']);
});

test("two projects: CI's checks become gates, and one that cannot run here costs no other", async () => {
  const { exec, project, config, text } = repository({
    'web/package.json': JSON.stringify({
      scripts: { test: 'node check.js', lint: 'node --check check.js', deploy: 'false' },
    }),
    'web/check.js': '',
    'api/requirements.in': '',
    'api/test_sums.py': 'import unittest\nclass Sums(unittest.TestCase):\n    def test_add(self): pass\n',
    '.github/workflows/ci.yml': `on: [push]
jobs:
  web:
    defaults: { run: { working-directory: web } }
    steps:
      - run: npx --offline --no eslint .
      - run: npm run lint && npm test
      - run: npm run deploy
  api:
    steps:
      - run: cd api && python3 -m unittest needs_a_database
      - run: docker build api
`,
  });
  const { exitCode, stdout } = await exec('init');
  expect([exitCode, config().gates]).toEqual([
    0,
    {
      lint: '(cd web && npm run lint)',
      test: '(cd web && npm run test) && (cd api && python3 -m unittest discover -s .)',
    },
  ]);
  expect(text()).toContain('# lint: (cd web && npx --offline --no eslint .) # left out');
  expect(stdout).toMatch(/CI also runs these.*\n +docker build api\n\n/);

  project.commit({ 'web/check.js': 'process.exit(1)' });
  expect((await exec('doctor', '--gates')).stdout).toContain('test failed with exit code 1');
});

test('a CMake project is red if its tests are never registered', async () => {
  const lists = (extra) =>
    `cmake_minimum_required(VERSION 3.20)\nproject(a NONE)\n${extra}\nadd_test(NAME a COMMAND true)\n`;
  const { project, init } = repository({ 'CMakeLists.txt': lists('') });
  expect(await init()).toMatchObject({ exitCode: 1, verdicts: ['build green', 'test red'] });
  project.commit({ 'CMakeLists.txt': lists('enable_testing()') });
  expect(await init('--force')).toMatchObject({ exitCode: 0, verdicts: ['build green', 'test green'] });
});

test('a setup that cannot run stops an epic, and with --test is left out', async () => {
  const { init, config, text } = repository({ 'package.json': '{}', 'package-lock.json': 'broken', 'check.js': '' });
  expect(await init()).toMatchObject({ exitCode: 1, verdicts: ['setup red'] });
  expect(config().setup).toBe('npm ci');

  expect(await init('--force', '--test', 'node check.js')).toMatchObject({
    exitCode: 0,
    verdicts: ['setup red', 'test green'],
  });
  expect([config().setup, config().relock]).toEqual([undefined, undefined]);
  expect(text()).toContain('# setup: npm ci # left out');
});

test('the quorum is what the logins reach, and no key is written down', async () => {
  const one = repository({ Makefile: 'test:\n' });
  expect((await one.init('--no-try')).notes.join()).toMatch(/review.families is 1.*A second family would/);
  expect(one.config().review).toEqual({ reviewers: ['claude'], families: 1 });
  expect(one.text()).toContain('# Your logins reach 1 model family (anthropic).');

  const keys = { OPENAI_API_KEY: DUMMY_KEY, GEMINI_API_KEY: DUMMY_KEY, XAI_API_KEY: DUMMY_KEY };
  const many = repository({ Makefile: 'test:\n' }, keys);
  const report = await many.init('--no-try');
  expect(report).toMatchObject({ families: ['anthropic', 'openai', 'google'], commit: null });
  expect(report.notes.join()).not.toContain('review.families');
  expect(many.config().review).toEqual({ reviewers: ['claude', 'codex', 'opencode'], families: 3 });
  expect(many.text() + JSON.stringify(report)).not.toContain(DUMMY_KEY);
});

test('with no tests and no login it says so, fails closed, and never overwrites unasked', async () => {
  const { exec, init, text, config } = repository({ 'notes.txt': '' }, { ANTHROPIC_API_KEY: '' });
  const { exitCode, problems } = await init();
  expect(exitCode).toBe(1);
  expect(JSON.stringify(problems)).toMatch(/--test 'COMMAND'.*No agent has a login.*codex login/);
  expect(config().gates.test).toMatch(/exit 1$/);

  const before = text();
  const refused = await exec('init', '--test', 'true');
  expect([refused.exitCode, text()]).toEqual([1, before]);
  expect(refused.stderr).toMatch(/exists already[^]*fleet init --force$/);

  const awkward = `! grep "a: #b" 'notes.txt'\n[ -e notes.txt ]`;
  expect((await init('--force', '--test', awkward)).verdicts).toEqual(['test green']);
  expect(config().gates.test).toBe(awkward);
});

test('Ctrl-C during the trial writes nothing and leaves nothing', async () => {
  const { exec, file } = repository({ Makefile: 'test:\n\tsleep 600 && false\n' });
  const running = exec('init');
  for await (const chunk of running.stderr.iterator({ destroyOnReturn: false }))
    if (`${chunk}`.includes('Trying test')) break;
  running.kill('SIGINT');
  expect(await running).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('Interrupted') });
  expect([existsSync(file), readdirSync(fleet.root).filter((name) => name.startsWith('trial'))]).toEqual([false, []]);
});

test("CI's PostgreSQL becomes a service that the gates use, and a server with no recipe is named", async () => {
  const { init, config } = repository({
    Makefile: `test:\n\tpsql -h 127.0.0.1 -p 5433 -U shop -d orders -c 'create table sold (id int)'\n`,
    'compose.yaml': 'services: { search: { image: "elasticsearch:8" } }\n',
    '.github/workflows/ci.yml': `on: [push]
jobs:
  test:
    services:
      db: { image: 'postgres:16', ports: ['5433:5432'], env: { POSTGRES_USER: shop, POSTGRES_DB: orders } }
    steps:
      - run: make test
`,
  });
  const { exitCode, verdicts, notes } = await init();
  expect([exitCode, verdicts, Object.keys(config().services)]).toEqual([0, ['test green'], ['postgres']]);
  expect(notes.join()).toContain('compose.yaml runs elasticsearch');
  expect(config().roles.verifier).toBe('claude');
});
