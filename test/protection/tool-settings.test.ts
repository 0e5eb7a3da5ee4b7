import { pkg, refusedPaths, touched } from './changes.ts';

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
  ])('for %s, only a part of %s is', async (command, path, text, ordinary, weakening) => {
    expect(await refusedPaths(command, { [path]: text }, { [path]: text + ordinary })).toEqual([]);
    expect(await refusedPaths(command, { [path]: text }, { [path]: text + weakening })).toEqual([path]);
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
  ])('for %s in %s', async (command, path, text, ordinary, weakening) => {
    expect(await refusedPaths(command, { [path]: text }, { [path]: ordinary })).toEqual([]);
    expect(await refusedPaths(command, { [path]: text }, { [path]: weakening })).toEqual([path]);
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
