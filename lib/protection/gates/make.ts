/** Follows `make` into the targets that it builds. */
import { watching } from './guard.ts';
import { parseMakefile, Variables, type MakefileEntry } from './makefile.ts';
import { inside, matcher } from '../paths.ts';
import { readArguments } from './programs.ts';
import type { CommandWalker } from './command-walker.ts';

/** In the order in which make looks for them. */
const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];
/** These change how every recipe runs. */
const GLOBAL_VARIABLES = [
  'SHELL',
  '.SHELLFLAGS',
  'MAKEFLAGS',
  'GNUMAKEFLAGS',
  '.RECIPEPREFIX',
  'MAKE',
  'PATH',
  'VPATH',
];
const GLOBAL_TARGETS = ['.IGNORE', '.ONESHELL', '.POSIX', '.DEFAULT', '.EXPORT_ALL_VARIABLES'];
const MAX_TARGETS = 5000;

const wordsOf = (text: string): string[] => text.split(/[\s|]+/).filter(Boolean);

export async function followMake(walk: CommandWalker, words: string[], cwd: string): Promise<void> {
  const args = readArguments(
    words.flatMap((word) => /^(-[Cf])(.+)$/.exec(word)?.slice(1) ?? word),
    /^(?:-[CfIoW]|--(?:directory|file|makefile))$/,
  );
  const [folder] = inside(cwd, args.values('-C', '--directory').join('/'));
  if (folder === undefined || !walk.isNew('make', folder, ...words)) return;
  const named = args.values('-f', '--file', '--makefile');
  const files = await readMakefiles(walk, folder, named.length > 0 ? named : await defaultMakefile(walk, folder));
  const entries = [...files.values()].flat();
  const overrides = parseMakefile(args.operands.filter((word) => word.includes('=')).join('\n'));
  const variables = new Variables([...entries, ...overrides]);

  const asked = args.operands.filter((word) => !/=|^\d+$/.test(word));
  const goals = asked.length > 0 ? asked : defaultGoal(entries, new Variables(entries));
  const { targets, commands } = reachedFrom(goals, entries, variables);
  const used = new Set([...variables.used, ...GLOBAL_VARIABLES]);
  const phony = phonyTargets(entries, variables).filter((target) => targets.includes(target));
  const why = `${walk.gate} runs make ${goals.join(' ')}`;

  for (const path of files.keys()) {
    const view = (text: string): unknown => {
      const own = parseMakefile(text);
      const all = [...files].flatMap(([other, known]) => (other === path ? own : known));
      const now = new Variables(all);
      return {
        goals: asked.length > 0 ? asked : defaultGoal(all, now),
        stillPhony: phony.filter((target) => phonyTargets(all, now).includes(target)),
        entries: own.filter((entry) => isRelevant(entry, targets, used, now)),
      };
    };
    const part = `what \`make ${goals.join(' ')}\` runs`;
    walk.guards.push({ covers: path, why: `${why}, and this changes what that does`, part, isBroken: watching(view) });
  }
  for (const path of undeclaredPhonies(targets, entries, variables).flatMap((target) => inside(folder, target))) {
    const isBroken = (before: unknown): boolean => before === undefined;
    walk.guards.push({
      covers: path,
      why: `${why}, which skips a target once this file exists`,
      isBroken,
      isImplied: true,
    });
  }
  await walk.spawn([`PATH=${variables.expand('$(PATH)')}`], folder);
  for (const command of commands) await walk.start(command, folder);
}

async function defaultMakefile(walk: CommandWalker, folder: string): Promise<string[]> {
  for (const name of MAKEFILES) {
    const [path = name] = inside(folder, name);
    if ((await walk.tree.read(path)) !== undefined) return [name];
    walk.guards.push({ covers: path, why: `make would read it in ${walk.gate}` });
  }
  return [];
}

/** The files and those that they include. One that is missing is empty, and is watched all the same. */
async function readMakefiles(
  walk: CommandWalker,
  folder: string,
  names: string[],
): Promise<Map<string, MakefileEntry[]>> {
  const files = new Map<string, MakefileEntry[]>();
  const paths = new Set(names.flatMap((name) => inside(folder, name)));
  for (const path of paths) {
    const entries = parseMakefile((await walk.tree.read(path)) ?? '');
    files.set(path, entries);
    for (const entry of entries) {
      const list = entry.kind === 'directive' ? /^[-s]?include\s(.*)/.exec(entry.text)?.[1] : undefined;
      if (list === undefined) continue;
      const globs = wordsOf(
        new Variables([...files.values()].flat()).expand(list.replace(/\$\(wildcard ([^()]*)\)/g, '$1')),
      );
      const included = globs.flatMap((glob) => inside(folder, glob));
      for (const other of [...included, ...(await walk.tree.paths()).filter(matcher(included))]) paths.add(other);
    }
  }
  return files;
}

function defaultGoal(entries: MakefileEntry[], variables: Variables): string[] {
  const chosen = wordsOf(variables.expand('$(.DEFAULT_GOAL)'));
  const targets = entries.flatMap((entry) => (entry.kind === 'rule' ? wordsOf(variables.expand(entry.targets)) : []));
  return chosen.length > 0 ? chosen : targets.filter((target) => !/^\.[^/]*$|%/.test(target)).slice(0, 1);
}

/** What `%` stands for if the pattern makes the target. */
function stemOf(pattern: string, target: string): string | undefined {
  const [start = '', end] = pattern.split('%');
  if (end === undefined) return pattern === target ? '' : undefined;
  const fits = target.length > start.length + end.length && target.startsWith(start) && target.endsWith(end);
  return fits ? target.slice(start.length, target.length - end.length) : undefined;
}

function reachedFrom(
  goals: string[],
  entries: MakefileEntry[],
  variables: Variables,
): { targets: string[]; commands: string[] } {
  // Looking through the rules must not count their variables as used.
  const aside = new Variables(entries);
  const rules = entries.flatMap((entry) =>
    entry.kind === 'rule' ? { ...entry, names: wordsOf(aside.expand(entry.targets)) } : [],
  );
  const targets = new Set(goals);
  const commands: string[] = [];
  for (const target of targets) {
    for (const { names, prerequisites, recipe, conditions } of rules) {
      const stem = names.map((name) => stemOf(name, target)).find((found) => found !== undefined);
      if (stem === undefined) continue;
      const needed = wordsOf(variables.expand(prerequisites, commands)).map((name) => name.replace('%', stem));
      if (targets.size < MAX_TARGETS) for (const name of needed) targets.add(name);
      const automatic = { '@': target, '<': needed[0] ?? '', '^': needed.join(' '), '*': stem };
      for (const line of [...conditions.map((condition) => `# ${condition}`), ...recipe]) {
        const expanded = variables.expand(line.replace(/^(#.*ifn?def\s+)(\S+)/, '$1$$($2)'), commands, automatic);
        commands.push(expanded.replace(/^[\s@+-]+/gm, ''));
      }
    }
  }
  // What decides a variable's value counts as much as the value.
  for (const name of variables.used) {
    for (const entry of entries) {
      if (entry.kind !== 'variable' || entry.name !== name) continue;
      variables.expand([...entry.conditions, entry.value].join(' ').replace(/ifn?def\s+(\S+)/g, '$$($1)'), commands);
    }
  }
  return { targets: [...targets], commands: [...new Set(commands)] };
}

function isRelevant(entry: MakefileEntry, targets: string[], used: Set<string>, variables: Variables): boolean {
  switch (entry.kind) {
    case 'directive':
      return !/^\$\((?:info|warning)\b/.test(entry.text);
    case 'variable':
      return entry.isExported || used.has(entry.name);
    case 'rule': {
      const names = wordsOf(variables.expand(entry.targets));
      const isReached = (name: string): boolean => targets.some((target) => stemOf(name, target) !== undefined);
      return names.some((name) => GLOBAL_TARGETS.includes(name) || isReached(name));
    }
  }
}

/** Targets with a recipe and no `.PHONY`, which a file of the same name would make up to date. */
function undeclaredPhonies(targets: string[], entries: MakefileEntry[], variables: Variables): string[] {
  const rules = entries.flatMap((entry) => (entry.kind === 'rule' ? entry : []));
  const phony = phonyTargets(entries, variables);
  const made = new Set(
    rules.flatMap(({ targets: names, recipe }) => (recipe.length > 0 ? wordsOf(variables.expand(names)) : [])),
  );
  return targets.filter((target) => made.has(target) && !phony.includes(target));
}

function phonyTargets(entries: MakefileEntry[], variables: Variables): string[] {
  return entries.flatMap((entry) =>
    entry.kind === 'rule' && entry.targets === '.PHONY' ? wordsOf(variables.expand(entry.prerequisites)) : [],
  );
}
