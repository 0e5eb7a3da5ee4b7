/** Where test runners, compilers, linters and task runners keep their settings. */
import { isSample, matcher, nameOf } from '../paths.ts';
import type { Tree } from '../tree.ts';
import { tryParse, whenShortened, whenChanged, wholeFile, type Guard, type Projection } from './guard.ts';
import { readArguments } from './programs.ts';
import {
  braceBlocks,
  cargoMembers,
  cargoSettings,
  dotted,
  iniSections,
  json,
  matchingLines,
  mavenSettings,
  pytestSettings,
  pythonBlocks,
  settingsIn,
  tomlKeys,
} from './sections.ts';

interface GateTool {
  /** Other words that show that it is used: its other names, and programs that start it. */
  via?: string;
  /** Globs for files that are all its own, in any folder. */
  files?: string;
  /** Its part of files that also hold other things. */
  parts?: Record<string, Projection>;
  /** Lists of what it checks, which may grow. */
  lists?: Record<string, Projection<unknown[]>>;
  /** Whether its settings say which files are tests. */
  findsTests?: boolean;
  /** Options besides `--config` whose value is a file of settings. */
  options?: string;
  /** Its files that hold commands. */
  tasks?: string;
}

const inPackage = (...keys: string[]): Record<string, Projection> => ({
  'package.json': (text) => dotted(json(text), keys),
});
const inPython = (name: string, section = name): Record<string, Projection> => ({
  'pyproject.toml': tomlKeys(`tool.${name}`),
  '{setup.cfg,tox.ini}': iniSections(new RegExp(`^(?:tool:)?${section}\\b`)),
});

const COLLECTION_HOOKS =
  /\b(?:collect_ignore\w*|pytest_(?:\w*collect\w*|runtest\w*|pyfunc_call|sessionfinish|cmdline_main|report_teststatus))\b/;

const TOOLS: Record<string, GateTool> = {
  jest: {
    findsTests: true,
    via: 'react-scripts craco nx',
    files: 'jest.config.* jest.*.config.* jest.preset.* jest-e2e.json',
    parts: inPackage('jest'),
    options: '-c',
  },
  vitest: {
    findsTests: true,
    via: 'nx',
    files: 'vitest.{config,workspace,projects}.* vitest.*.config.*',
    parts: { 'vite.config.*': braceBlocks(/\b(?:test|alias)["']?\s*:\s*\[?\s*\{/g) },
    options: '-c',
  },
  mocha: {
    findsTests: true,
    via: '_mocha',
    files: '.mocharc{,.*} mocha.opts',
    parts: inPackage('mocha'),
    options: '-r --require --file',
  },
  ava: { findsTests: true, files: 'ava.config.*', parts: inPackage('ava') },
  tap: { findsTests: true, files: '.taprc', parts: inPackage('tap') },
  jasmine: { findsTests: true, files: 'jasmine.{json,mjs}' },
  karma: { via: 'ng', files: 'karma.conf.*' },
  playwright: { findsTests: true, files: 'playwright.config.*', options: '-c' },
  cypress: { findsTests: true, files: 'cypress.config.* cypress.json' },
  nyc: { via: 'c8', files: '.{nyc,c8}rc{,.*} {nyc,c8}.config.*', parts: inPackage('nyc', 'c8') },
  tsc: {
    via: 'vue-tsc tsgo svelte-check next ng nx tsup tsdown',
    files: '{ts,js}config.json tsconfig.*.json',
    options: '-p --project',
  },
  babel: { via: 'jest react-scripts', files: 'babel.config.* .babelrc{,.*}', parts: inPackage('babel') },
  swc: { files: '.swcrc' },
  vite: { files: 'vite.config.* vite.*.config.* svelte.config.*', options: '-c' },
  webpack: { via: 'webpack-cli', files: 'webpack.config.* webpack.*.config.* webpackfile.*', options: '-c' },
  rollup: { files: 'rollup.config.*', options: '-c' },
  rolldown: { files: 'rolldown.config.*', options: '-c' },
  rspack: { via: 'rsbuild rslib', files: '{rspack,rsbuild,rslib}.config.*', options: '-c' },
  tsup: { via: 'tsup-node', files: 'tsup.config.*', parts: inPackage('tsup') },
  tsdown: { files: 'tsdown.config.*', parts: inPackage('tsdown'), options: '-c' },
  unbuild: { via: 'obuild', files: 'build.config.*', parts: inPackage('unbuild') },
  parcel: { files: '.parcelrc', parts: inPackage('source', 'targets') },
  next: { files: 'next.config.*' },
  nuxt: { via: 'nuxi', files: 'nuxt.config.*' },
  astro: { files: 'astro.config.*' },
  ng: { files: 'angular.json' },
  gulp: { files: '{G,g}ulpfile.*' },
  grunt: { files: '{G,g}runtfile.*' },
  knip: { files: '{,.}knip.{json,jsonc,js,ts} knip.config.*', parts: inPackage('knip') },
  eslint: {
    via: 'next react-scripts ng nx',
    files: 'eslint.config.* .eslintrc{,.*} .eslintignore eslint-suppressions.json',
    parts: inPackage('eslintConfig', 'eslintIgnore'),
    options: '-c',
  },
  prettier: { files: '.prettierrc{,.*} prettier.config.* .prettierignore', parts: inPackage('prettier') },
  biome: { files: 'biome.json{,c}' },
  oxlint: { files: '.oxlintrc.json', options: '-c' },
  stylelint: { files: '.stylelintrc{,.*} stylelint.config.* .stylelintignore', parts: inPackage('stylelint') },
  xo: { via: 'standard', files: 'xo.config.* .xo-config{,.*}', parts: inPackage('xo', 'standard') },
  npm: {
    via: 'npx pnpm yarn',
    files: '.pnpmfile.{cjs,mjs} .yarn/{plugins,releases}/**',
    parts: {
      '{.npmrc,.yarnrc,.yarnrc.yml,pnpm-workspace.yaml}': matchingLines(
        /script-?shell|ignore-?scripts|node-?options|yarn-?path|if-present|pre-?post-?scripts|^workspaces?\s*=/i,
      ),
    },
  },
  bun: { parts: { 'bunfig.toml': tomlKeys('test', 'preload', 'run') } },
  deno: { parts: { 'deno.json{,c}': braceBlocks(/"(?:tasks|test|lint|fmt|compilerOptions)"\s*:\s*\{/g) } },
  turbo: { files: 'turbo.json{,c}' },
  nx: { files: 'nx.json project.json' },
  wireit: { parts: inPackage('wireit') },

  pytest: {
    findsTests: true,
    files: '{,.}pytest.{ini,toml}',
    parts: {
      ...inPython('pytest'),
      'pyproject.toml': pytestSettings,
      'conftest.py': pythonBlocks(COLLECTION_HOOKS),
    },
    options: '-c',
  },
  tox: { files: 'tox.{ini,toml}', parts: inPython('tox', '(?:tox|testenv)'), options: '-c', tasks: 'tox.ini' },
  nox: { files: 'noxfile.py', options: '-f', tasks: 'noxfile.py' },
  coverage: { via: 'cov', files: '.coveragerc', parts: inPython('coverage') },
  ruff: { files: '{,.}ruff.toml', parts: inPython('ruff') },
  mypy: { files: '{,.}mypy.ini', parts: inPython('mypy') },
  pyright: { via: 'basedpyright', files: 'pyrightconfig.json', parts: inPython('pyright'), options: '-p --project' },
  flake8: { files: '.flake8', parts: inPython('flake8') },
  pylint: { files: '{,.}pylintrc', parts: inPython('pylint') },
  black: { parts: inPython('black') },
  isort: { files: '.isort.cfg', parts: inPython('isort') },
  poe: { parts: inPython('poe') },
  pdm: { parts: { 'pyproject.toml': tomlKeys('tool.pdm.scripts') } },
  hatch: { files: 'hatch.toml', parts: { 'pyproject.toml': tomlKeys('tool.hatch.envs') } },
  'pre-commit': { files: '.pre-commit-config.yaml', options: '-c', tasks: '.pre-commit-config.yaml' },

  cargo: {
    files: '.cargo/config{,.toml} .config/nextest.toml',
    parts: { 'Cargo.toml': cargoSettings },
    lists: { 'Cargo.toml': cargoMembers },
  },
  ctest: {
    files: 'CTestCustom.cmake',
    lists: { 'CMakeLists.txt': matchingLines(/\b(?:add_test|enable_testing|\w+_discover_tests|add_subdirectory)\b/) },
  },
  clippy: { files: '{,.}clippy.toml' },
  rustfmt: { via: 'fmt', files: '{,.}rustfmt.toml' },
  'golangci-lint': { files: '.golangci.*', options: '-c' },
  staticcheck: { files: 'staticcheck.conf' },
  mvn: {
    via: 'mvnw',
    files: '.mvn/{maven,jvm}.config .mvn/wrapper/* {checkstyle,testng}*.xml junit-platform.properties',
    parts: { 'pom.xml': mavenSettings },
    lists: { 'pom.xml': matchingLines(/<module>/) },
  },
  gradle: {
    via: 'gradlew',
    files: 'gradle/wrapper/* {checkstyle,testng}*.xml junit-platform.properties',
    parts: {
      '*.gradle{,.kts}': (text) => [
        braceBlocks(/^.*\b(?:[tT]est|testing|check|checkstyle)\b["'>) ]*(?:\.configure\w*\s*)?\{/gm)(text),
        matchingLines(/\bignoreFailures\b|\b[tT]est\b.*\.(?:enabled|onlyIf|exclude)\b|excludedTaskNames/)(text),
      ],
    },
    lists: {
      'settings.gradle{,.kts}': (text) =>
        matchingLines(/^include\b/)(text)
          .join()
          .match(/["'][^"']+["']/g) ?? [],
    },
  },
  dotnet: {
    files: '*.runsettings .editorconfig .globalconfig xunit.runner.json',
    parts: {
      '{*.{cs,fs,vb}proj,Directory.Build.{props,targets}}': matchingLines(
        /IsTestProject|VSTest|RunSettings|WarningsAsErrors|<NoWarn|<Compile Remove/,
      ),
    },
    lists: {
      '*.{sln,slnx}': matchingLines(/\.(?:cs|fs|vb)proj"|\.Build\.0 =/),
      '*.{cs,fs,vb}proj': (text) =>
        text.match(/Microsoft\.NET\.Test\.Sdk|[\w.]*(?:TestAdapter|runner\.visualstudio)/g) ?? [],
    },
  },
  'clang-format': { files: '{.,_}clang-format .clang-format-ignore' },
  'clang-tidy': { files: '.clang-tidy' },
  standardrb: { files: '.standard{,_todo}.yml' },
  rspec: {
    via: 'rake',
    files: '.rspec',
    parts: {
      '{spec,rails}_helper.rb': matchingLines(/\b(?:filter_run\w*|(?:exclude_)?pattern\s*=|failure_exit_code|dry_run)/),
    },
  },
  rubocop: { files: '.rubocop{,_todo}.yml', options: '-c' },
  rake: { files: '{R,r}akefile{,.rb}', tasks: 'Rakefile' },
  phpunit: { files: 'phpunit.xml{,.dist}', options: '-c' },
  shellcheck: { files: '{,.}shellcheckrc' },
  just: { files: '{J,j,.j}ustfile', options: '-f --justfile', tasks: 'justfile Justfile .justfile' },
  task: { files: '{T,t}askfile.{yml,yaml}', tasks: 'Taskfile.yml Taskfile.yaml' },
};

const wordsIn = (list = ''): string[] => list.split(' ').filter(Boolean);
const toolNamed = (name: string): GateTool | undefined => (Object.hasOwn(TOOLS, name) ? TOOLS[name] : undefined);

export const taskFilesOf = (program: string): string[] => wordsIn(toolNamed(program)?.tasks);

/** The words of a command that name a file of settings. */
export function configArguments([program = '', ...words]: string[]): string[] {
  const name = nameOf(program).replace(/\.[cm]?js$/, '');
  const options = wordsIn(`--config --config-file --rcfile --ignore-path ${toolNamed(name)?.options ?? ''}`);
  return readArguments(words, new RegExp(`^(?:${options.join('|')})$`)).values(...options);
}

const toolsAmong = (words: Set<string>): [string, GateTool][] =>
  Object.entries(TOOLS).filter(([name, { via }]) => [name, ...wordsIn(via)].some((word) => words.has(word)));

/** Guards for the settings of each tool whose name is among the words. */
export function toolGuards(words: Set<string>, gate: string): Guard[] {
  return toolsAmong(words).flatMap(([name, { files, parts = {}, lists = {} }]): Guard[] => {
    const own: Guard = {
      ...wholeFile(anywhere(wordsIn(files)), `it configures ${name} in ${gate}`),
      // Even an empty file hides the settings in another.
      isBroken: (before, after, path) =>
        before === undefined || after === undefined || whenChanged(settingsIn(path))(before, after, path),
      isSettings: true,
    };
    const shared = Object.entries(parts).map(([glob, view]) => ({
      covers: anywhere([glob]),
      why: `it changes the settings of ${name} in ${gate}`,
      part: `the settings of ${name}`,
      isBroken: whenChanged(view),
      // pytest gives the hooks of any conftest.py every test of the run.
      isSettings: glob !== 'conftest.py',
    }));
    const shortened = Object.entries(lists).map(([glob, view]) => ({
      covers: anywhere([glob]),
      why: `it takes something away from ${name} in ${gate}`,
      isBroken: whenShortened(view),
    }));
    const swap = {
      covers: anywhere(['package.json']),
      why: `it swaps ${name} in ${gate} for another package`,
      isBroken: whenChanged((text) => substitutes(text, name)),
    };
    return [own, ...shared, ...shortened, swap];
  });
}

/** By file, the settings of the test runners among the words. `named` are the files that their commands name. */
export async function runnerSettings(words: Set<string>, named: Set<string>, tree: Tree): Promise<Map<string, string>> {
  const runners = toolsAmong(words).filter(([, { findsTests }]) => findsTests);
  if (runners.length === 0) return new Map();
  const isOwn = anywhere(runners.flatMap(([, { files }]) => wordsIn(files)));
  const parts = runners.flatMap(([, { parts = {} }]) =>
    Object.entries(parts).map(([glob, view]) => ({ holds: anywhere([glob]), view })),
  );
  const isWhole = (path: string): boolean => isOwn(path) || (named.has(path) && !/(?:ts|js)config|lint/.test(path));
  const texts = await tree.readAll(
    (await tree.paths()).filter((path) => isWhole(path) || parts.some(({ holds }) => holds(path))),
  );
  const partOf = (path: string, file: string): string | undefined =>
    tryParse(file, (text) => {
      const values = parts.filter(({ holds }) => holds(path)).map(({ view }) => view(text));
      return values
        .flat(3)
        .map((value) => (typeof value === 'string' ? value : JSON.stringify(value, null, 1)))
        .join('\n');
    });
  return new Map([...texts].map(([path, text]) => [path, isWhole(path) ? text : (partOf(path, text) ?? '')]));
}

function anywhere(globs: string[]): (path: string) => boolean {
  const matches = matcher(globs.map((glob) => `**/${glob}`));
  return (path) => matches(path) && !isSample(path);
}

/** Where package.json takes the tool from, if that is a folder, a link or another package. */
function substitutes(text: string, name: string): unknown[] {
  const fields = 'dependencies devDependencies optionalDependencies overrides resolutions pnpm.overrides';
  const paths = wordsIn(fields).map((field) => `${field}.${name}`);
  const sources = dotted(json(text), paths);
  return sources.filter((source) => typeof source === 'string' && /^(?!catalog:|workspace:).*[:/]/.test(source));
}
