import { DECLARING_FILES, dependencyFiles, isLockfile, isManifest } from '../../lib/core/manifests.ts';

const words = (text: string) => text.trim().split(/\s+/);

const MANIFESTS = words(`package.json pnpm-workspace.yaml pyproject.toml setup.py requirements.txt requirements-dev.txt
  dev-requirements.in Cargo.toml go.mod go.work Gemfile app.gemspec composer.json pom.xml build.gradle
  settings.gradle.kts gradle/libs.versions.toml`);
const LOCKFILES = words(`package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb uv.lock
  poetry.lock Cargo.lock go.sum go.work.sum Gemfile.lock composer.lock gradle.lockfile`);
const SETTINGS = words(`.npmrc .yarnrc.yml .pnpmfile.cjs bunfig.toml patches/ms+2.1.3.patch .yarn/patches/ms.patch
  uv.toml requirements/dev.txt .cargo/config.toml rust-toolchain .bundle/config .mvn/maven.config gradle.properties`);
const OTHERS = words(`README.md lib/package.json.ts my-package.json notes.txt tsconfig.json patches/README.md`);
const EVERYTHING = [...MANIFESTS, ...LOCKFILES, ...SETTINGS, ...OTHERS];

test('manifests and lockfiles are known by name, in any folder', () => {
  for (const folder of ['', '.hidden/[id] é\n/']) {
    expect(EVERYTHING.filter((path) => isManifest(folder + path))).toEqual(MANIFESTS);
    expect(EVERYTHING.filter((path) => isLockfile(folder + path))).toEqual(LOCKFILES);
  }
});

test('manifests, lockfiles and settings count at the top, and not in an undeclared folder', () => {
  const nested = EVERYTHING.map((path) => `examples/${path}`);
  expect(dependencyFiles([...EVERYTHING, ...nested], {})).toEqual([...MANIFESTS, ...LOCKFILES, ...SETTINGS]);
});

describe.each([
  {
    file: 'package.json',
    text: '{ "workspaces": ["./packages/*", "tools/cli/", "!packages/old"] }',
    yes: 'packages/a/package.json packages/[id]/.npmrc packages/a/patches/x.patch tools/cli/package.json',
    no: 'packages/old/package.json packages/a/fixture/package.json packages/a/index.js packages/a/Cargo.toml',
  },
  {
    file: 'package.json',
    text: '{ "workspaces": { "packages": ["apps/*"], "nohoist": ["x"] } }',
    yes: 'apps/web/package.json',
    no: 'x/package.json',
  },
  {
    file: 'pnpm-workspace.yaml',
    text: "packages:\n  - .\n  - 'libs/**'\n  - '!**/test/**'\n",
    yes: 'libs/a/package.json libs/a/b/package.json',
    no: 'libs/a/test/x/package.json docs/package.json',
  },
  {
    file: 'Cargo.toml',
    text: '[workspace]\nmembers = ["crates/*"]\nexclude = ["crates/old"]\n[dependencies]\nm = { path = "macros" }\n',
    yes: 'crates/a/Cargo.toml macros/Cargo.toml',
    no: 'crates/old/Cargo.toml fuzz/Cargo.toml',
  },
  {
    file: 'pyproject.toml',
    text: '[tool.uv.workspace]\nmembers = ["packages/*"]\nexclude = ["packages/old"]\n',
    yes: 'packages/a/pyproject.toml',
    no: 'packages/old/pyproject.toml docs/requirements.txt',
  },
  {
    file: 'go.work',
    text: 'go 1.22\nuse ./one // first\nuse (\n\t.\n\t"./two"\n\t// ./old\n\tcmd/three\n)\n',
    yes: 'one/go.mod two/go.sum cmd/three/go.mod',
    no: 'old/go.mod first/go.mod',
  },
  {
    file: 'pom.xml',
    text: '<project><modules>\n<module>core</module>\n</modules></project>',
    yes: 'core/pom.xml core/api/pom.xml',
    no: 'examples/pom.xml',
  },
  {
    file: 'settings.gradle.kts',
    text: 'rootProject.name = "top"\ninclude(\n  ":app",\n  "libs:io",\n)\n',
    yes: 'app/build.gradle.kts libs/io/gradle.lockfile',
    no: 'top/build.gradle.kts',
  },
])('members declared by $file', ({ file, text, yes, no }) => {
  test.each([
    ['as written', text],
    ['with a byte-order mark and CRLF', `\uFEFF${text.replaceAll('\n', '\r\n')}`],
  ])('%s', (_, saved) => {
    expect(DECLARING_FILES).toContain(file);
    expect(dependencyFiles(words(`${yes} ${no}`), { [file]: saved })).toEqual(words(yes));
  });
});

test.each(['', '{ "workspaces": ["a"', 'null', '{ "workspaces": 7, "packages": 7 }', '{ "workspaces": ["", "!"] }'])(
  'the text %j declares no members',
  (text) => {
    const declaring = Object.fromEntries(DECLARING_FILES.map((file) => [file, text]));
    expect(dependencyFiles(['package.json', 'a/package.json', 'a/Cargo.toml'], declaring)).toEqual(['package.json']);
  },
);
