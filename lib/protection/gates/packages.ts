/** Follows a package manager into the scripts of package.json. */
import { parse as parseYaml } from 'yaml';
import * as z from 'zod';
import { isRecord } from '../../config/fields.ts';
import { child, folderOf, inside, isSample, matcher, nameOf } from '../paths.ts';
import type { Tree } from '../tree.ts';
import type { CommandWalker } from './command-walker.ts';
import { tryParse, whenChanged, whenShortened, wholeFile, type FileText, type Projection } from './guard.ts';
import { concurrentCommands, packageCommand } from './package-commands.ts';
import { json, valueAt } from './sections.ts';

const INSTALL_HOOKS = [
  'preinstall',
  'install',
  'postinstall',
  'prepublish',
  'preprepare',
  'prepare',
  'postprepare',
  'dependencies',
  'pnpm:devPreinstall',
];

const globList = z.array(z.string());
const packageList = z.object({ packages: globList }).transform(({ packages }) => packages);
/** The folders that each file declares as workspace members, as globs. A leading `!` excludes. */
const MEMBER_GLOBS: Record<string, Projection<string[]>> = {
  'package.json': (text) => globList.or(packageList).parse(fieldOf(text, 'workspaces')),
  'pnpm-workspace.yaml': (text) => packageList.parse(parseYaml(text, { logLevel: 'error' })),
};

export async function followPackageManager(walker: CommandWalker, words: string[], cwd: string): Promise<void> {
  for (const command of concurrentCommands(words)) await walker.followShell(command, cwd);
  const command = packageCommand(words);
  if (!command || !walker.isFirstVisit('packages', cwd, ...words)) return;
  for (const start of inside(cwd, command.folder ?? '.')) {
    const root = await nearestPackage(walker, start);
    if (command.installs) await followInstall(walker, root);
    const folders = command.members ? await chosenMembers(walker, root, command.members) : [root];
    for (const folder of folders) {
      const scripts = scriptsOf(await walker.tree.read(manifestIn(folder)));
      const names = command.scripts.flatMap((name) =>
        name.includes('*') ? Object.keys(scripts).filter(wildcard(name)) : name,
      );
      // A member may gain the script, since that only adds a check.
      const run = names.filter((name) => !command.members || Object.hasOwn(scripts, name));
      for (const name of run.flatMap((name) => [`pre${name}`, name, `post${name}`]))
        await followScript(walker, folder, name);
      if (command.fallback && !names.some((name) => Object.hasOwn(scripts, name)))
        await walker.followProgram(command.fallback, folder);
    }
  }
}

async function followScript(walker: CommandWalker, folder: string, name: string): Promise<void> {
  if (!walker.isFirstVisit('script', folder, name)) return;
  const script = scriptsOf(await walker.tree.read(manifestIn(folder)))[name];
  walker.guards.push({
    covers: manifestIn(folder),
    why: `${walker.gate} runs its script "${name}"`,
    part: script === undefined ? undefined : `the script "${name}"`,
    isBroken: whenChanged((text) => valueAt(json(text), ['scripts', name])),
  });
  if (typeof script === 'string') await walker.followShell(script, folder);
}

async function followInstall(walker: CommandWalker, root: string): Promise<void> {
  const members = await membersOf(walker.tree, root);
  for (const folder of [root, ...members]) {
    for (const hook of INSTALL_HOOKS) await followScript(walker, folder, hook);
  }
  // A change can make any package a member, or a `file:` dependency.
  walker.guards.push({
    covers: (path) => nameOf(path) === 'package.json' && !isSample(path),
    why: `${walker.gate} would run its install hook`,
    isBroken: (before, after) =>
      after !== undefined && INSTALL_HOOKS.some((hook) => scriptsOf(before)[hook] !== scriptsOf(after)[hook]),
  });
}

/** A package manager looks upwards for its package.json, so a new one on the way would take over. */
async function nearestPackage(walker: CommandWalker, start: string): Promise<string> {
  if (start === '' || (await walker.tree.read(manifestIn(start))) !== undefined) return start;
  walker.guards.push(wholeFile(manifestIn(start), `${walker.gate} would run its scripts`));
  return nearestPackage(walker, folderOf(start));
}

/** The members that the selectors name, or all of them if one is more than a name or a folder. */
async function chosenMembers(walker: CommandWalker, root: string, selectors: string[]): Promise<string[]> {
  const members = await membersOf(walker.tree, root);
  const names = new Map<string, unknown>();
  for (const folder of members) names.set(folder, fieldOf(await walker.tree.read(manifestIn(folder)), 'name'));
  const named = selectors.map((selector) =>
    members.filter((folder) => names.get(folder) === selector || inside(root, selector).includes(folder)),
  );
  const chosen = named.length > 0 && named.every((found) => found.length > 0) ? named.flat() : members;

  for (const path of declaringFiles(root)) {
    const isBroken = whenShortened((text) => declaredMembers(path, text, chosen));
    walker.guards.push({ covers: path, why: `it drops a workspace member from ${walker.gate}`, isBroken });
  }
  return chosen;
}

async function membersOf(tree: Tree, root: string): Promise<string[]> {
  const folders = (await tree.paths()).filter((path) => nameOf(path) === 'package.json').map(folderOf);
  return [...(await tree.readAll(declaringFiles(root)))].flatMap(([path, text]) =>
    declaredMembers(path, text, folders),
  );
}

/** Those of the folders that the file at `path` declares as members of its workspace. */
export function declaredMembers(path: string, text: string, folders: string[]): string[] {
  const globs = tryParse(text, (text) => MEMBER_GLOBS[nameOf(path)]?.(text)) ?? [];
  const listed = (excludes: boolean): string[] =>
    globs.filter((glob) => glob.startsWith('!') === excludes).map((glob) => glob.replace(/^!?(\.\/)*|\/+$/g, ''));
  const [prefix, isMember] = [child(folderOf(path), ''), matcher(listed(false), listed(true))];
  return folders.filter((folder) => folder.startsWith(prefix) && isMember(folder.slice(prefix.length)));
}

const declaringFiles = (root: string): string[] => Object.keys(MEMBER_GLOBS).map((name) => child(root, name));
const manifestIn = (folder: string): string => child(folder, 'package.json');

function wildcard(pattern: string): (name: string) => boolean {
  const matches = matcher([pattern.replace(/\*+/g, '*')]);
  return (name) => matches(name.replaceAll('/', ':'));
}

function fieldOf(manifest: FileText, field: string): unknown {
  return valueAt(tryParse(manifest, json), [field]);
}

function scriptsOf(manifest: FileText): Record<string, unknown> {
  const scripts = fieldOf(manifest, 'scripts');
  return isRecord(scripts) ? scripts : {};
}
