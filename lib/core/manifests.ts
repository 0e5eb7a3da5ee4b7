// Which files of a repository decide what its package managers install.
import picomatch from 'picomatch';
import { parse as parseToml } from 'smol-toml';
import { parse as parseYaml } from 'yaml';
import { z } from 'zod';
import { nameOf } from './protection/paths.ts';

interface Ecosystem {
  /** Names of the files that ask for dependencies. */
  manifests: string[];
  lockfiles: string[];
  /** Everything else that steers an install, as globs from a package's folder. */
  settings: string[];
  /** By top-level file: the folders that its text declares as members, as globs. A leading `!` excludes. */
  members?: Record<string, (text: string) => string[]>;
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
    members: {
      'package.json': (text) => npmManifest.parse(JSON.parse(text)).workspaces,
      'pnpm-workspace.yaml': (text) => pnpmWorkspace.parse(parseYaml(text, { logLevel: 'error' })).packages,
    },
  },
  python: {
    manifests: ['pyproject.toml', 'setup.{py,cfg}', 'Pipfile', '{,*[-_]}requirements*.{txt,in}'],
    lockfiles: ['uv.lock', 'poetry.lock', 'pdm.lock', 'Pipfile.lock', 'pylock.toml'],
    settings: ['{uv.toml,poetry.toml,.python-version}', 'constraints*.txt', 'requirements/**/*.{txt,in}'],
    members: { 'pyproject.toml': (text) => pyproject.parse(parseToml(text)).tool.uv.workspace },
  },
  cargo: {
    manifests: ['Cargo.toml'],
    lockfiles: ['Cargo.lock'],
    settings: ['.cargo/config{,.toml}', 'rust-toolchain{,.toml}'],
    members: { 'Cargo.toml': cargoMembers },
  },
  go: {
    manifests: ['go.mod', 'go.work'],
    lockfiles: ['go.sum', 'go.work.sum'],
    settings: [],
    members: { 'go.work': goMembers },
  },
  bundler: {
    manifests: ['Gemfile', 'gems.rb', '*.gemspec'],
    lockfiles: ['Gemfile.lock', 'gems.locked'],
    settings: ['.bundle/config'],
  },
  composer: { manifests: ['composer.json'], lockfiles: ['composer.lock'], settings: [] },
  maven: {
    manifests: ['pom.xml'],
    lockfiles: [],
    settings: ['.mvn/**'],
    // A module may declare modules of its own.
    members: {
      'pom.xml': (text) => captures(text, /<module>\s*([^<]*?)\/?\s*<\/module>/g).map((path) => `${path}/**`),
    },
  },
  gradle: {
    manifests: ['{build,settings}.gradle{,.kts}', '*.versions.toml'],
    lockfiles: ['{,buildscript-,settings-}gradle.lockfile'],
    settings: ['gradle.properties', 'gradle/*.{toml,xml}', 'gradle/wrapper/*', 'buildSrc/**'],
    members: { 'settings.gradle': gradleMembers, 'settings.gradle.kts': gradleMembers },
  },
};

const ALL = Object.values(ECOSYSTEMS);
const matcher = (globs: string[], ignore: string[] = []): ((path: string) => boolean) => {
  const matches = picomatch(globs, { dot: true, ignore });
  return (path) => matches(path);
};
const isLockfileName = matcher(ALL.flatMap(({ lockfiles }) => lockfiles));
const isManifestName = matcher(ALL.flatMap(({ manifests }) => manifests));

/** The top-level files that can declare workspace members. */
export const DECLARING_FILES: readonly string[] = ALL.flatMap(({ members = {} }) => Object.keys(members));

export function isLockfile(path: string): boolean {
  return isLockfileName(nameOf(path));
}

/** Whether a change to a file of this name calls for relocking. */
export function isManifest(path: string): boolean {
  return isManifestName(nameOf(path));
}

/**
 * Those of `paths` that decide what `setup` installs, at the top or in a declared workspace member.
 * @param declaring The text of each of the `DECLARING_FILES` that exists.
 */
export function dependencyFiles(paths: string[], declaring: Record<string, string>): string[] {
  const rules = ALL.map((ecosystem) => ({
    isFile: matcher([...ecosystem.manifests, ...ecosystem.lockfiles, ...ecosystem.settings]),
    isMember: memberMatcher(ecosystem, declaring),
  }));
  return paths.filter((path) => {
    const slashes = [...path.matchAll(/\//g)].map(({ index }) => index);
    return rules.some(
      ({ isFile, isMember }) =>
        isFile(path) || slashes.some((slash) => isMember(path.slice(0, slash)) && isFile(path.slice(slash + 1))),
    );
  });
}

/** The folders that one of the `DECLARING_FILES` names, as it spells them. Text that does not parse names none. */
function declaredMembers(file: string, text: string): string[] {
  const read = ALL.find(({ members = {} }) => file in members)?.members?.[file];
  try {
    return read?.(text.replace(/^\uFEFF/, '')) ?? [];
  } catch {
    return [];
  }
}

function memberMatcher({ members = {} }: Ecosystem, declaring: Record<string, string>): (folder: string) => boolean {
  const globs = Object.keys(members).flatMap((file) => declaredMembers(file, declaring[file] ?? ''));
  const folders = (list: string[]): string[] =>
    list.map((glob) => glob.replace(/^!?(\.\/)*|\/+$/g, '')).filter(Boolean);
  const [included, excluded] = [globs.filter((glob) => glob[0] !== '!'), globs.filter((glob) => glob[0] === '!')];
  return matcher(folders(included), folders(excluded));
}

const globList = z.array(z.string()).default([]);
const tomlWorkspace = z
  .object({ members: globList, exclude: globList })
  .transform(({ members, exclude }) => [...members, ...exclude.map((glob) => `!${glob}`)]);
const pnpmWorkspace = z.object({ packages: globList });
const npmManifest = z.object({ workspaces: globList.or(pnpmWorkspace.transform(({ packages }) => packages)) });
const pyproject = z.object({ tool: z.object({ uv: z.object({ workspace: tomlWorkspace }) }) });
const cargoManifest = z.object({ workspace: tomlWorkspace.prefault({}) });

/** Cargo also takes every path dependency for a member. */
function cargoMembers(text: string): string[] {
  const paths = (value: unknown): string[] =>
    Object.entries(typeof value === 'object' ? (value ?? {}) : {}).flatMap(([key, inner]) =>
      key === 'path' && typeof inner === 'string' ? [inner] : paths(inner),
    );
  const manifest = parseToml(text);
  return [...cargoManifest.parse(manifest).workspace, ...paths(manifest).filter((path) => !path.endsWith('.rs'))];
}

function goMembers(text: string): string[] {
  const uses = captures(text.replace(/\/\/.*/g, ''), /^[ \t]*use\b[ \t]*(\([^)]*\)|.+)/gm);
  return uses.flatMap((use) => use.match(/"[^"]*"|[^\s()]+/g) ?? []).map((path) => path.replaceAll('"', ''));
}

function gradleMembers(text: string): string[] {
  const lists = captures(text, /^[ \t]*include\b[\s(]*((?:["'][^"']*["'][\s,]*)+)/gm);
  return lists.flatMap((list) => captures(list, /["']:?([^"']*)["']/g)).map((name) => name.replaceAll(':', '/'));
}

function captures(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].map(([, capture = '']) => capture);
}
