import {
  canNameRegistry,
  defaultRegistries,
  isDependencyFile,
  isLockfile,
  isManifest,
  registriesNamedIn,
} from '../../lib/workspace/setup/manifest-files.ts';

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

test.each(['', 'web/', 'a/[b]/'])('manifests, lockfiles and settings count in the folder %j', (folder) => {
  expect(EVERYTHING.filter((path) => isDependencyFile(folder + path))).toEqual([
    ...MANIFESTS,
    ...LOCKFILES,
    ...SETTINGS,
  ]);
});

test('the default registries are those of the package managers in use', () => {
  expect(defaultRegistries(['web/package.json', 'README.md'], 'make deps')).toEqual([
    'registry.npmjs.org',
    'registry.yarnpkg.com',
  ]);
  expect(defaultRegistries([], '.venv/bin/pip install -r deps.txt')).toEqual(['pypi.org', 'files.pythonhosted.org']);
  expect(defaultRegistries(['README.md'], 'sh ./cargo.sh')).toEqual([]);
});

test.each([
  [
    'web/.npmrc',
    'registry=https://a.example/npm/\n@x:registry = "https://u:p@b.example:8443"',
    'a.example b.example:8443',
  ],
  ['.yarnrc.yml', 'npmRegistryServer: "https://a.example"', 'a.example'],
  ['requirements/dev.txt', '-i https://a.example\n--extra-index-url=https://b.example/simple', 'a.example b.example'],
  ['pyproject.toml', 'homepage = "https://b.example"\n[[tool.uv.index]]\nurl = "https://a.example"', 'a.example'],
  ['.cargo/config.toml', '[registries.x]\nindex = "sparse+https://a.example/"', 'a.example'],
  ['Gemfile', "# source 'https://b.example'\nsource 'https://a.example'", 'a.example'],
  [
    '.npmrc',
    'registry=http://localhost:4873\n@x:registry=http://127.0.0.1\n@y:registry=https://a.example',
    'a.example',
  ],
])('%s names its registries', (path, text, hosts) => {
  expect([canNameRegistry(path), registriesNamedIn(text)]).toEqual([true, words(hosts)]);
});
