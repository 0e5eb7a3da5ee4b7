/** How well-known programs read their arguments: which of them name something that will be run. */
import { nameOf } from '../paths.ts';

export interface Arguments {
  operands: string[];
  /** Those from the first operand on, options included. */
  rest: string[];
  has(...flags: string[]): boolean;
  values(...flags: string[]): string[];
}

/**
 * @param takesValue The options that take the next word.
 * @param stop `operand` for a program that passes everything from its first operand on to another program.
 */
export function readArguments(words: string[], takesValue: RegExp, stop: 'operand' | '--' = '--'): Arguments {
  const options: { flag: string; value?: string }[] = [];
  const operands: string[] = [];
  let rest: string[] = [];
  for (let at = 0; at < words.length; at++) {
    const word = words[at] ?? '';
    const [, flag, joined] = /^(-[^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (word === '--') {
      if (stop === '--') break;
    } else if (flag !== undefined) {
      options.push({ flag, value: joined ?? (takesValue.test(flag) ? words[++at] : undefined) });
    } else {
      if (operands.push(word) === 1) rest = words.slice(at);
      if (stop === 'operand') break;
    }
  }
  const given = (flags: string[]): typeof options => options.filter(({ flag }) => flags.includes(flag));
  return {
    operands,
    rest,
    has: (...flags) => given(flags).length > 0,
    values: (...flags) => given(flags).flatMap(({ value }) => value ?? []),
  };
}

/** Programs that run the rest of their command line, with the options of theirs that take a value. */
const WRAPPERS: [RegExp, RegExp][] = [
  [/^(?:exec|time|nohup|setsid|cross-env|bunx|uvx|corepack|chronic)$/, /^--(?:from|with)$/],
  [/^(?:env|sudo|nice|stdbuf|xvfb-run)$/, /^-[unsg]$/],
  [/^timeout$/, /^-[sk]$/],
  [/^xargs$/, /^-[InPLd]$/],
  [/^(?:npx|dotenv|env-cmd)$/, /^(?:-[pefv]|--package)$/],
  [/^(?:c8|nyc)$/, /^(?:-[rxno]|--(?:reporter|include|exclude|lines|branches|functions|statements))$/],
  [/^(?:uv|poetry|pipenv|pdm|hatch|rye|pixi|pipx) run$/, /^(?:-p|--(?:with|extra|group|python|package|env-file))$/],
  [/^(?:bundle|npm|pnpm|yarn|mise) (?:exec|x|dlx)$/, /^--package$/],
];

/** The command that this one runs, if it is a wrapper such as `env`, `npx` or `uv run`. */
export function wrappedCommand([program = '', ...args]: string[]): string[] | undefined {
  const name = nameOf(program);
  if (name === 'command') return args[0]?.startsWith('-') ? [] : args;
  if (name === 'find') return args.slice(args.findIndex((word) => /^-exec(?:dir)?$/.test(word)) + 1 || args.length);
  for (const [pattern, takesValue] of WRAPPERS) {
    const own = pattern.test(name) ? args : pattern.test(`${name} ${args[0]}`) ? args.slice(1) : undefined;
    if (own) return readArguments(own, takesValue, 'operand').rest.slice(name === 'timeout' ? 1 : 0);
  }
  return undefined;
}

interface Interpreter {
  names: RegExp;
  takesValue: RegExp;
  /** Words ahead of the script that say to run it. */
  verbs?: string[];
  /** Options that make its operands data: code on the command line, a syntax check, a test runner. */
  noScript: string[];
  preloads?: string[];
  /** What it may add to a name to find the file. */
  endings?: string[];
}

const INTERPRETERS: Interpreter[] = [
  {
    names: /^(?:node|nodejs|tsx|ts-node|babel-node|vite-node|zx|jiti)$/,
    takesValue:
      /^(?:-[rePpC]|--(?:require|import|(?:experimental-)?loader|eval|print|project|tsconfig|conditions|env-file))$/,
    noScript: ['-e', '--eval', '-p', '--print', '-c', '--check', '--test'],
    preloads: ['-r', '--require', '--import', '--loader', '--experimental-loader'],
    endings: ['.js', '.ts', '/index.js'],
  },
  { names: /^(?:deno|bun)$/, takesValue: /^(?:-c|--config)$/, verbs: ['run'], noScript: ['-e'] },
  { names: /^(?:python|pypy)[\d.]*$/, takesValue: /^-[WXc]$/, noScript: ['-c'], endings: ['/__main__.py'] },
  { names: /^coverage$/, takesValue: /^--(?:source|rcfile|omit|include)$/, verbs: ['run'], noScript: [] },
  { names: /^(?:ruby|perl)$/, takesValue: /^-[Ire]$/, noScript: ['-e', '-c', '-pe', '-ne'] },
  { names: /^(?:php|lua|Rscript|pwsh|elixir)$/, takesValue: /^-[dre]$/, noScript: ['-l', '-r', '-e'] },
];

export interface InterpretedCode {
  /** Files that it runs. Of the candidates for one name, at most one exists. */
  files: string[];
  /** `python -m pytest` is `pytest`. */
  command?: string[];
}

/** What the command runs, if its program is an interpreter other than a shell. */
export function interpretedCode([program = '', ...words]: string[]): InterpretedCode | undefined {
  const name = nameOf(program);
  if (name === 'go' && words[0] === 'run') {
    return {
      files: readArguments(words.slice(1), /^-tags$/, 'operand').operands.map((path) =>
        path.replace(/(?<!\.go)$/, '/main.go'),
      ),
    };
  }
  if (/^(?:[gm]?awk|sed)$/.test(name)) return { files: readArguments(words, /^-f$/).values('-f') };

  const found = INTERPRETERS.find(({ names }) => names.test(name));
  if (!found) return undefined;
  const { takesValue, verbs = [], noScript, preloads = [], endings = [] } = found;
  const args = readArguments(verbs.includes(words[0] ?? '') ? words.slice(1) : words, takesValue, 'operand');
  if (args.has('-m')) {
    const module = args.operands.map((name) => name.replaceAll('.', '/'));
    return { files: module.flatMap((path) => [`${path}.py`, `${path}/__main__.py`]), command: args.rest };
  }
  const scripts = args.has(...noScript) ? [] : args.operands;
  // Without a dot in front, a preload is a package.
  const files = [...args.values(...preloads).filter((path) => path.startsWith('.')), ...scripts];
  return {
    files: files.flatMap((path) => [path, ...endings.map((ending) => path + ending)]),
    command: scripts[0]?.includes('node_modules/') ? args.rest : undefined,
  };
}

export const isShell = (program: string): boolean => /^(?:ba|da|z|k|a)?sh$/.test(nameOf(program));

/** Whether the system would hand this executable to a shell. */
export function isShellScript(text: string): boolean {
  return !text.startsWith('#!') || /^#!.*\b(?:ba|da|z|k|a)?sh\b/.test(text);
}
