// Whether a command is a check, and for which gate, judged by all that it starts.
import { CommandWalker, type ShellInvocation } from '../../../protection/gates/command-walker.ts';
import { followMake } from '../../../protection/gates/make.ts';
import { packageCommand } from '../../../protection/gates/package-commands.ts';
import { followPackageManager } from '../../../protection/gates/packages.ts';
import { interpretedCode, isShell, readArguments, wrappedCommand } from '../../../protection/gates/programs.ts';
import { folderOf, nameOf } from '../../../protection/paths.ts';
import type { Tree } from '../../../protection/tree.ts';
import { type CheckGate, effectOf, type ProgramEffect, RELEASE_NAME } from './known-programs.ts';

export interface StartedProgram extends ShellInvocation {
  effect: ProgramEffect;
}

export interface CommandReading {
  /** Every program that it starts, through scripts and make targets too. */
  started: StartedProgram[];
  /** Every word of it and of those scripts. */
  mentions: string[];
  /** The gate that it could be, if it does not write. */
  gate?: CheckGate;
  /** The scripts or targets that it asks for. */
  names: string[];
  releases: boolean;
  writes: boolean;
}

const NAMED: [CheckGate, RegExp][] = [
  ['build', /type-?check|check[-:_]?types|(?<![a-z])(?:types?|typing|tsc)(?![a-z])/i],
  ['lint', /lint|format|fmt|style|prettier|(?<![a-z])vet/i],
  ['test', /(?<!la)test|spec(?![a-z])|(?<![a-z])(?:unit|cov(?:erage)?|e2e)(?![a-z])|^(?:check|ci|default)$/i],
  ['build', /build|compile|^all$/i],
  ['lint', /check|verify|validate/i],
];
const NO_CHECK_NAME =
  /(?<![a-z])(?:install|setup|deps|bootstrap|clean|bench\w*|fuzz\w*|watch)(?![a-z])|^(?:serve|start|dev)/i;
/** Their files are read whole, so what one task starts cannot be told from what another does. */
const TASK_RUNNERS = /^(?:rake|nox|tox|pre-commit)$/;
const MAKEFILE = /^(?:GNU)?makefile$/i;
const HIDES_FAILURE = /(?:\|\||;)\s*(?:true|:|exit 0|echo\b[^&|;]*)\s*$/;

/** A command without the programs that only pass it on, such as `npx`, `uv run` or `python -m`. */
export function unwrapped(words: string[]): string[] {
  if (words[0] === 'corepack' && !/^(?:p?npm|yarn)/.test(words[1] ?? '')) return words;
  const inner = wrappedCommand(words) ?? interpretedCode(words)?.command;
  return inner ? unwrapped(inner.slice(inner.findIndex((word) => !/^\w+=/.test(word)))) : words;
}

/** @param words Those of `text`, if it is one command. */
export async function readCommand(tree: Tree, text: string, words: string[], folder: string): Promise<CommandReading> {
  const inner = unwrapped(words);
  const program = nameOf(inner[0] ?? '');
  const own = effectOf(inner);
  const walker = new CommandWalker(withoutExcusedScripts(tree), '', [followMake, followPackageManager]);
  if (!TASK_RUNNERS.test(program)) await walker.followShell(text, folder);
  const commands = TASK_RUNNERS.test(program) ? [{ words: inner, folder }] : walker.commands;
  const started = commands.map((command) => ({ ...command, effect: effectOf(command.words) }));
  // The walker neither opens nor lists a shell script that is itself a test.
  const isOpened = walker.guards.some(({ covers }) => typeof covers === 'string' && /\.(?:ba)?sh$/.test(covers));
  if (!isOpened && (walker.words.has('sh') || walker.words.has('bash')))
    started.push({ words: ['sh'], folder, effect: { kind: 'unknown' } });
  const effects = started.map(({ effect }) => effect);

  const names = own.kind === 'unknown' || own.kind === 'nothing' ? namesIn(inner) : undefined;
  const reading = {
    started,
    mentions: [...walker.words],
    names: names ?? [],
    releases:
      effects.some(({ kind }) => kind === 'release') ||
      started.some(asksForRelease) ||
      asksForRelease({ words: inner }),
    writes:
      effects.some(({ kind }) => kind === 'write') ||
      (names !== undefined && words.some((word) => /^--(fix|write)$/.test(word))),
  };
  if (own.kind === 'check') return { ...reading, gate: own.gate };
  if (!names || names.some((name) => NO_CHECK_NAME.test(name))) return reading;

  const gates = effects.flatMap((effect) => (effect.kind === 'check' ? effect.gate : []));
  const named = NAMED.find(([, pattern]) => names.some((name) => pattern.test(name)))?.[0];
  // make has rules of its own for what a target needs, which no recipe shows.
  const isUnread =
    effects.some(({ kind }) => kind === 'unknown') ||
    (named === 'build' && /make$/.test(program) && (await hasMakefile(tree, folder)));
  if (gates.includes('test') || (named === 'test' && isUnread)) return { ...reading, gate: 'test' };
  if (gates.length === 0) return isUnread ? { ...reading, gate: named } : reading;
  return {
    ...reading,
    gate: named !== undefined && named !== 'test' ? named : gates.includes('lint') ? 'lint' : 'build',
  };
}

const hasMakefile = async (tree: Tree, folder: string): Promise<boolean> =>
  (await tree.paths()).some((path) => folderOf(path) === folder && MAKEFILE.test(nameOf(path)));

const asksForRelease = ({ words }: { words: string[] }): boolean =>
  effectOf(words).kind !== 'check' &&
  (namesIn(words) ?? []).some((name) => RELEASE_NAME.test(nameOf(name)) && !/^tests?\/|[._]test$/.test(name));

/** The scripts, targets or tasks that a command asks for. Undefined if it is no program that runs such things. */
function namesIn(words: string[]): string[] | undefined {
  const [path = '', ...args] = words;
  const program = nameOf(path);
  const scripts = packageCommand(words);
  if (scripts)
    return scripts.installs === undefined && !scripts.scripts.includes('audit') ? scripts.scripts : undefined;
  if (/^(?:g?make|rake|just|task|poe|composer)$/.test(program)) {
    const { operands } = readArguments(args, /^-[Cf]$/);
    const targets = operands.filter((word) => !/=|^\d+$|\0/.test(word));
    return targets.length > 0 ? targets : [program.endsWith('make') ? 'all' : 'default'];
  }
  const file = isShell(path) ? args.find((word) => !word.startsWith('-')) : (interpretedCode(words)?.files[0] ?? path);
  return file !== undefined && (file !== path || path.includes('/')) ? [file.replace(/^\.\/|\.\w+$/g, '')] : undefined;
}

/** Leaves out the scripts and recipe lines whose failure is ignored, so that they count as no check. */
function withoutExcusedScripts(tree: Tree): Tree {
  const isHarmless = (command: string): boolean => !RELEASE_NAME.test(command) && !/fix|write| -w\b/.test(command);
  const read: Tree['read'] = async (path, kind) => {
    const text = await tree.read(path, kind);
    if (MAKEFILE.test(nameOf(path)))
      return text?.replace(/^\t.*/gm, (line) =>
        (/^\t@?-/.test(line) || HIDES_FAILURE.test(line)) && isHarmless(line) ? '\t' : line,
      );
    if (nameOf(path) !== 'package.json') return text;
    return text?.replace(/"((?:[^"\\]|\\.)*)"/g, (all, value: string) =>
      HIDES_FAILURE.test(value) && isHarmless(value) ? '""' : all,
    );
  };
  return { ...tree, read };
}
