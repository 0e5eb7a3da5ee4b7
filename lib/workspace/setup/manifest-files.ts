// Which files of a repository decide what its package managers install.
import { matcher, nameOf } from '../../protection/paths.ts';

interface Ecosystem {
  /** Names of the files that ask for dependencies. */
  manifests: string[];
  lockfiles: string[];
  /** Everything else that affects an install, as globs from a package's folder. */
  settings: string[];
  /** The names of its package managers. */
  programs: string[];
  /** The hosts that those download from unless they are told otherwise. */
  registries: string[];
}

const ECOSYSTEMS: Record<string, Ecosystem> = {
  node: {
    manifests: ['package.json', 'pnpm-workspace.yaml'],
    lockfiles: ['package-lock.json', 'npm-shrinkwrap.json', 'pnpm-lock.yaml', 'yarn.lock', 'bun.lock', 'bun.lockb'],
    settings: [
      '{.npmrc,.yarnrc,.yarnrc.yml,bunfig.toml}',
      '.pnpmfile.{cjs,mjs}',
      'patches/**/*.patch',
      '.yarn/{patches,plugins,releases}/**',
    ],
    programs: ['npm', 'npx', 'pnpm', 'yarn', 'bun', 'corepack'],
    registries: ['registry.npmjs.org', 'registry.yarnpkg.com'],
  },
  python: {
    manifests: ['pyproject.toml', 'setup.{py,cfg}', 'Pipfile', '{,*[-_]}requirements*.{txt,in}'],
    lockfiles: ['uv.lock', 'poetry.lock', 'pdm.lock', 'Pipfile.lock', 'pylock.toml'],
    settings: ['{uv.toml,poetry.toml,.python-version}', 'constraints*.txt', 'requirements/**/*.{txt,in}'],
    programs: ['pip', 'pip3', 'uv', 'poetry', 'pdm', 'pipenv'],
    registries: ['pypi.org', 'files.pythonhosted.org'],
  },
  cargo: {
    manifests: ['Cargo.toml'],
    lockfiles: ['Cargo.lock'],
    settings: ['.cargo/config{,.toml}', 'rust-toolchain{,.toml}'],
    programs: ['cargo'],
    registries: ['index.crates.io', 'static.crates.io'],
  },
  go: {
    manifests: ['go.mod', 'go.work'],
    lockfiles: ['go.sum', 'go.work.sum'],
    settings: [],
    programs: ['go'],
    registries: ['proxy.golang.org', 'sum.golang.org'],
  },
  bundler: {
    manifests: ['Gemfile', 'gems.rb', '*.gemspec'],
    lockfiles: ['Gemfile.lock', 'gems.locked'],
    settings: ['.bundle/config'],
    programs: ['bundle', 'gem'],
    registries: ['rubygems.org', 'index.rubygems.org'],
  },
  composer: {
    manifests: ['composer.json'],
    lockfiles: ['composer.lock'],
    settings: [],
    programs: ['composer'],
    // Packagist holds no code: its packages are archives of their repositories.
    registries: ['repo.packagist.org', 'api.github.com', 'codeload.github.com'],
  },
  maven: {
    manifests: ['pom.xml'],
    lockfiles: [],
    settings: ['.mvn/**'],
    programs: ['mvn', 'mvnw'],
    registries: ['repo.maven.apache.org'],
  },
  gradle: {
    manifests: ['{build,settings}.gradle{,.kts}', '*.versions.toml'],
    lockfiles: ['{,buildscript-,settings-}gradle.lockfile'],
    settings: ['gradle.properties', 'gradle/*.{toml,xml}', 'gradle/wrapper/*', 'buildSrc/**'],
    programs: ['gradle', 'gradlew'],
    registries: ['repo.maven.apache.org', 'plugins.gradle.org', 'plugins-artifacts.gradle.org'],
  },
  nuget: {
    manifests: ['*.{cs,fs,vb}proj', 'Directory.{Build,Packages}.props'],
    lockfiles: ['packages.lock.json'],
    settings: ['*.{sln,slnx}', '{nuget,NuGet}.{config,Config}', 'global.json', '.config/dotnet-tools.json'],
    programs: ['dotnet'],
    registries: ['api.nuget.org'],
  },
};

const DEPENDENCY_FOLDERS = ['node_modules', '.venv', 'venv', 'vendor', '.yarn', '.tox', 'deps', 'target'];

const ALL = Object.values(ECOSYSTEMS);
const isLockfileName = matcher(ALL.flatMap(({ lockfiles }) => lockfiles));
const isManifestName = matcher(ALL.flatMap(({ manifests }) => manifests));
const isSetting = matcher(ALL.flatMap(({ settings }) => settings.map((glob) => `**/${glob}`)));

export function isLockfile(path: string): boolean {
  return isLockfileName(nameOf(path));
}

/** Whether a change to a file of this name calls for relocking. */
export function isManifest(path: string): boolean {
  return isManifestName(nameOf(path));
}

/** Whether a file can decide what is installed. `setup` may go into any folder, so it counts wherever it is. */
export function isDependencyFile(path: string): boolean {
  return isManifest(path) || isLockfile(path) || isSetting(path);
}

/** Whether a folder that no commit has is one that package managers install into. */
export const isDependencyFolder = (path: string): boolean => DEPENDENCY_FOLDERS.includes(nameOf(path));

/** The default registries of the package managers that have a manifest among `paths`, or that `commands` name. */
export function defaultRegistries(paths: string[], commands: string): string[] {
  const [names, words] = [paths.map(nameOf), commands.split(/[^\w.-]+/)];
  return ALL.filter(
    ({ manifests, programs }) => names.some(matcher(manifests)) || programs.some((name) => words.includes(name)),
  ).flatMap(({ registries }) => registries);
}

/** Whether a project can name another registry in this file. */
export const canNameRegistry = (path: string): boolean =>
  /(^|\/)(\.npmrc|\.yarnrc(\.yml)?|(bunfig|pyproject|uv)\.toml|Pipfile|Gemfile|\.cargo\/config(\.toml)?)$/.test(path) ||
  /requirements.*\.(txt|in)$/.test(path);

/** The hosts of the registries that such a file names. Addresses and local names are for `sandbox.network` to allow. */
export function registriesNamedIn(text: string): string[] {
  const setting =
    /^[\s"-]*(?:[\w@.:-]*(?:registry|index)[\w-]*|url|source|i)\b[\s"'=:[]+(?:sparse\+)?(https?:\/\/[^\s"',]+)/gim;
  return [...text.matchAll(setting)]
    .flatMap(([, url = '']) => (URL.canParse(url) ? new URL(url).host : []))
    .filter((host) => /^[\w.-]*[a-z](:\d+)?$/.test(host) && !/(^|\.)localhost(:|$)/.test(host));
}
