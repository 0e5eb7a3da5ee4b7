/**
 * A gate that runs `make` protects its Makefiles whole. They are still searched for the recipes of the gate's targets,
 * to protect the scripts and tools that those run. Other recipes are left out: `run: ; python app.py` would protect the
 * product itself, and `slow: ; pytest tests/slow` would make it seem that the gate runs those tests.
 */
import { inside, matcher, nameOf } from '../paths.ts';
import type { CommandWalker } from './command-walker.ts';
import { isAdded, wholeFile } from './guard.ts';
import { readArguments } from './programs.ts';
import { DOLLAR } from './shell.ts';

/** In the order in which make looks for them. */
const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];
const MAX_TARGETS = 5000;
const MAX_EXPANDED_CHARS = 10_000_000;
const MAX_EXPANSION_DEPTH = 20;

const DEFINE = /^ *(?:(?:export|override) +)*define +([^\s:=+?]+).*\n([^]*?)(?:^[ \t]*endef|(?![^]))/gm;
/** After a tab, `A=b` is a line of a recipe. */
const ASSIGNMENT = /^(?!\t\s*(?:export )?\w+=)[ \t]*(?:(?:export|override) +)*([\w.-]+)[ \t]*([:+?!]*)=([^#\n]*)/gm;
/** `$(A)`, `$(call A,b)`, `$(A:.c=.o)` or `$A`. Other functions stay, and read as command substitutions. */
const VARIABLE = /\$(?:[({](?:call +)?([\w.-]+)(?:,[^(){}]*|:%?([^(){}=]*)=%?([^(){}]*))?[)}]|(\w))/g;
const RULE = /^(?![\t#])([^:#\n]+)::?([^;#\n]*);?(.*(?:\n(?:[\t#].*| *(?:ifn?eq|ifn?def|else|endif)\b.*| *$))*)/gm;

const wordsOf = (text = ''): string[] => text.split(/[\s|&]+/).filter(Boolean);

export async function followMake(
  walker: CommandWalker,
  [program = '', ...words]: string[],
  cwd: string,
): Promise<void> {
  if (!/^g?make$/.test(nameOf(program))) return;
  const args = readArguments(
    words.flatMap((word) => /^(-[Cf])(.+)$/.exec(word)?.slice(1) ?? word),
    /^(?:-[CfIoW]|--(?:directory|file|makefile))$/,
  );
  const [folder] = inside(cwd, args.values('-C', '--directory').join('/'));
  if (folder === undefined || !walker.isFirstVisit('make', folder, ...words)) return;
  const source = await protectMakefiles(walker, folder, args.values('-f', '--file', '--makefile'));
  const overrides = args.operands.filter((word) => word.includes('='));
  const { text, expand } = readVariables([source, ...overrides].join('\n'));
  const rules = [...text.matchAll(RULE)].map(([, names = '', prerequisites = '', recipe = '']) => ({
    names: wordsOf(expand(names)),
    prerequisites,
    recipe,
  }));

  const firstTarget = rules.flatMap(({ names }) => names).find((name) => !/^\.[^/]*$|%/.test(name));
  const goals = args.operands.filter((word) => !/=|^\d+$/.test(word));
  const targets = new Set(goals.length > 0 ? goals : wordsOf(expand('$(.DEFAULT_GOAL)') || firstTarget));
  // Outside the recipes, make runs `$(shell …)` whatever the targets are. A look-up of a program does not use it.
  const commands = new Set(expand(text.replace(/^\t.*|#.*/gm, '')).match(/\$\(shell (?!which |command -v ).*\)/g));
  for (const target of targets) {
    for (const { names, prerequisites, recipe } of rules) {
      const stem = names.map((name) => stemOf(name, target)).find((found) => found !== undefined);
      if (stem === undefined) continue;
      const needed = wordsOf(expand(prerequisites).replaceAll('%', stem));
      if (targets.size < MAX_TARGETS) for (const name of needed) targets.add(name);
      const automatic: Record<string, string> = { '@': target, '<': needed[0] ?? '', '^': needed.join(' '), '*': stem };
      const lines = expand(recipe).replace(/\$([@<^*])/g, (_, name: string) => automatic[name] ?? '');
      for (const line of lines.split('\n')) commands.add(line.replace(/^[\s@+-]+/, ''));
      const why = `${walker.gate} runs make, which skips the target ${target} once this file exists`;
      if (stem === '' && recipe.trim() !== '')
        for (const path of inside(folder, target)) walker.guards.push({ covers: path, why, isBroken: isAdded });
    }
  }
  await walker.followProgram([`PATH=${expand('$(PATH)')}`], folder);
  for (const command of commands) await walker.followShell(command.replaceAll('$(shell ', '$( '), folder);
}

/** Protects the Makefiles, those that they include and those that make would prefer. Returns the text of them all. */
async function protectMakefiles(
  { tree, gate, guards }: CommandWalker,
  folder: string,
  named: string[],
): Promise<string> {
  const paths = new Set(named.flatMap((name) => inside(folder, name)));
  for (const path of named.length > 0 ? [] : MAKEFILES.flatMap((name) => inside(folder, name))) {
    paths.add(path);
    if ((await tree.read(path)) !== undefined) break;
  }
  let source = '';
  for (const path of paths) {
    guards.push(wholeFile(path, `make reads it in ${gate}`));
    const text = ((await tree.read(path)) ?? '').replaceAll('\r', '').replace(/\\\n\s*/g, ' ');
    source += `${text.replaceAll('$$', DOLLAR)}\n`;
    for (const [, list = ''] of text.matchAll(/^[ \t]*[-s]?include\s([^#\n]*)/gm)) {
      const names = readVariables(source)
        .expand(list)
        .replace(/\$\(wildcard ([^()]*)\)/g, '$1');
      const globs = wordsOf(names).flatMap((name) => inside(folder, name));
      for (const other of [...globs, ...(await tree.paths()).filter(matcher(globs))]) paths.add(other);
    }
  }
  return source;
}

/** The text without its assignments, and a function that fills in the variables that they set. */
function readVariables(source: string): { text: string; expand: (text: string) => string } {
  const values = new Map(Object.entries({ MAKE: 'make', CURDIR: '.', PWD: '.' }));
  const assign = (name: string, operator: string, value: string): string => {
    const earlier = values.get(name);
    const own = operator === '!' ? `$(shell ${value})` : value.replaceAll(`$(${name})`, '').trim();
    const appends = operator === '+' || value.includes(`$(${name})`);
    if (operator !== '?' || earlier === undefined) values.set(name, appends && earlier ? `${earlier} ${own}` : own);
    return '';
  };
  const text = source
    .replace(DEFINE, (_, name: string, body: string) => assign(name, '', body))
    .replace(ASSIGNMENT, (_, name: string, operator: string, value: string) => assign(name, operator, value));

  let room = MAX_EXPANDED_CHARS;
  const valueOf = (_: string, name?: string, from?: string, to = '', letter = ''): string => {
    const value = values.get(name ?? letter) ?? '';
    if ((room -= value.length) < 0) return '';
    if (from === undefined) return value;
    return value.replace(/\S+/g, (word) =>
      word.endsWith(from) ? word.slice(0, word.length - from.length) + to : word,
    );
  };
  const expand = (text: string, depth = 0): string => {
    const expanded = text.replace(VARIABLE, valueOf);
    return expanded === text || depth === MAX_EXPANSION_DEPTH ? expanded : expand(expanded, depth + 1);
  };
  return { text, expand };
}

/** What `%` stands for if the pattern makes the target. */
function stemOf(pattern: string, target: string): string | undefined {
  const [start = '', end] = pattern.split('%');
  if (end === undefined) return pattern === target ? '' : undefined;
  const fits = target.length > start.length + end.length && target.startsWith(start) && target.endsWith(end);
  return fits ? target.slice(start.length, target.length - end.length) : undefined;
}
