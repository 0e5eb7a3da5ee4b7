/** Follows a package manager into the scripts of package.json. */
import { isRecord } from '../../config/fields.ts';
import { dependencyFiles } from '../../workspace/setup/manifest-files.ts';
import { watching, type Tree, type Version } from './guard.ts';
import { concurrentCommands, packageCommand } from './package-commands.ts';
import { child, folderOf, inside, isSample, matcher, nameOf } from '../paths.ts';
import { json, valueAt } from './sections.ts';
import type { CommandWalker } from './command-walker.ts';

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
const DECLARING = ['package.json', 'pnpm-workspace.yaml'];

export async function followPackageManager(walk: CommandWalker, words: string[], cwd: string): Promise<void> {
  for (const command of concurrentCommands(words)) await walk.start(command, cwd);
  const command = packageCommand(words);
  if (!command || !walk.isNew('packages', cwd, ...words)) return;
  for (const start of inside(cwd, command.folder)) {
    const root = await packageAround(walk, start);
    if (command.installs) await followInstall(walk, root);
    const folders = command.members ? await chosenMembers(walk, root, command.members) : [root];
    for (const folder of folders) {
      const scripts = scriptsOf(await walk.tree.read(manifestIn(folder)));
      const names = command.scripts.flatMap((name) =>
        name.includes('*') ? Object.keys(scripts).filter(wildcard(name)) : name,
      );
      // A member that gains the script gains a check.
      const run = names.filter((name) => !command.members || Object.hasOwn(scripts, name));
      for (const name of run.flatMap((name) => [`pre${name}`, name, `post${name}`]))
        await followScript(walk, folder, name);
      if (command.fallback && !names.some((name) => Object.hasOwn(scripts, name)))
        await walk.spawn(command.fallback, folder);
    }
  }
}

async function followScript(walk: CommandWalker, folder: string, name: string): Promise<void> {
  if (!walk.isNew('script', folder, name)) return;
  const script = scriptsOf(await walk.tree.read(manifestIn(folder)))[name];
  walk.guards.push({
    covers: manifestIn(folder),
    why: `${walk.gate} runs its script "${name}"`,
    part: `the script "${name}"`,
    isImplied: script === undefined,
    isBroken: watching((text) => valueAt(json(text), ['scripts', name])),
  });
  if (typeof script === 'string') await walk.start(script, folder);
}

async function followInstall(walk: CommandWalker, root: string): Promise<void> {
  const members = await membersOf(walk.tree, root);
  for (const folder of [root, ...members]) {
    for (const hook of INSTALL_HOOKS) await followScript(walk, folder, hook);
  }
  // A change can make any package a member, or a `file:` dependency.
  walk.guards.push({
    covers: (path) => nameOf(path) === 'package.json' && !isSample(path),
    why: `${walk.gate} would run its install hook`,
    isImplied: true,
    isBroken: (before, after) =>
      after !== undefined && INSTALL_HOOKS.some((hook) => scriptsOf(before)[hook] !== scriptsOf(after)[hook]),
  });
}

/** A package manager looks upwards for its package.json, so a new one on the way would take over. */
async function packageAround(walk: CommandWalker, start: string): Promise<string> {
  if (start === '' || (await walk.tree.read(manifestIn(start))) !== undefined) return start;
  walk.guards.push({ covers: manifestIn(start), why: `${walk.gate} would run its scripts` });
  return packageAround(walk, folderOf(start));
}

/** The members that the selectors name, or all of them if one is more than a name or a folder. */
async function chosenMembers(walk: CommandWalker, root: string, selectors: string[]): Promise<string[]> {
  const members = await membersOf(walk.tree, root);
  const names = new Map<string, unknown>();
  for (const folder of members) names.set(folder, manifestOf(await walk.tree.read(manifestIn(folder))).name);
  const named = selectors.map((selector) =>
    members.filter((folder) => names.get(folder) === selector || inside(root, selector).includes(folder)),
  );
  const chosen = named.length > 0 && named.every((found) => found.length > 0) ? named.flat() : members;

  for (const file of DECLARING) {
    const declared = (text: Version): string[] => declaredAmong(chosen, root, { [file]: text ?? '' });
    walk.guards.push({
      covers: child(root, file),
      why: `it drops a workspace member from ${walk.gate}`,
      isImplied: true,
      isBroken: (before, after) => declared(before).some((folder) => !declared(after).includes(folder)),
    });
  }
  return chosen;
}

async function membersOf(tree: Tree, root: string): Promise<string[]> {
  const declaring: Record<string, string> = {};
  for (const file of DECLARING) declaring[file] = (await tree.read(child(root, file))) ?? '';
  const folders = (await tree.paths()).filter((path) => nameOf(path) === 'package.json').map(folderOf);
  return declaredAmong(folders, root, declaring);
}

function declaredAmong(folders: string[], root: string, declaring: Record<string, string>): string[] {
  const prefix = root && `${root}/`;
  const below = folders.filter((folder) => folder !== root && folder.startsWith(prefix));
  const manifests = below.map((folder) => manifestIn(folder.slice(prefix.length)));
  return dependencyFiles(manifests, declaring).map((path) => prefix + folderOf(path));
}

const manifestIn = (folder: string): string => child(folder, 'package.json');

function wildcard(pattern: string): (name: string) => boolean {
  const matches = matcher([pattern.replace(/\*+/g, '*')]);
  return (name) => matches(name.replaceAll('/', ':'));
}

function manifestOf(text: Version): Record<string, unknown> {
  try {
    const manifest = json(text ?? '');
    return isRecord(manifest) ? manifest : {};
  } catch {
    return {};
  }
}

function scriptsOf(text: Version): Record<string, unknown> {
  const { scripts } = manifestOf(text);
  return isRecord(scripts) ? scripts : {};
}
