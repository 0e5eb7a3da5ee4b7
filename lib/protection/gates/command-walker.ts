/** Follows a gate's command into the files that it runs, and records what it finds on the way. */
import { isManifest } from '../../workspace/setup/manifest-files.ts';
import { folderOf, inside, matcher, nameOf } from '../paths.ts';
import { isOneTest } from '../tests/test-files.ts';
import type { Tree } from '../tree.ts';
import { wholeFile, type Guard } from './guard.ts';
import { interpretedCode, isShell, isShellScript, readArguments, wrappedCommand } from './programs.ts';
import { DOLLAR, parseShell, UNKNOWN, type ShellInput, type ShellStatement } from './shell.ts';
import { configArguments, taskFilesOf } from './tools.ts';

/** What a shell knows at one point of a script. */
interface ShellState {
  /** Its working folder, or each that it could be. */
  folders: string[];
  /** Where `cd -` leads. */
  previousFolders: string[];
  /** Each value that a variable could have. */
  variables: Map<string, string[]>;
  /** The folder of the script that it is reading. */
  scriptFolder: string;
}

/** A command or the list of a `for` loop, and the folder that it runs in. */
export interface ShellInvocation {
  words: string[];
  folder: string;
}

const DECLARATIONS = new Set(['export', 'local', 'readonly']);
const MAX_VARIANTS = 200;
const MAX_DEPTH = 100;

const stateIn = (folder: string): ShellState => ({
  folders: [folder],
  previousFolders: [folder],
  variables: new Map(),
  scriptFolder: folder,
});

const copyOf = (state: ShellState): ShellState => ({ ...state, variables: new Map(state.variables) });

export class CommandWalker {
  readonly guards: Guard[] = [];
  /** Every word on the way. A tool counts as used when its name is among them. */
  readonly words = new Set<string>();
  readonly commands: ShellInvocation[] = [];
  /** The settings files that the commands name. */
  readonly configs = new Set<string>();
  /** The folders of the checkout that the commands put on PATH. */
  readonly searchPath = new Set<string>();
  private readonly seen = new Set<string>();
  private depth = 0;

  constructor(
    readonly tree: Tree,
    /** What messages call the command: "the test gate", "setup". */
    readonly gate: string,
    /** Each follows the programs that it knows into the commands that those start. */
    private readonly followers: ((walker: CommandWalker, words: string[], folder: string) => Promise<void>)[],
  ) {}

  /** True only the first time for each key, which ends every cycle. */
  isFirstVisit(...key: string[]): boolean {
    return this.seen.size < this.seen.add(JSON.stringify(key)).size;
  }

  /** Follows a command that starts in a shell of its own. */
  followShell(text: string, folder: string): Promise<void> {
    return this.followScript(text, stateIn(folder));
  }

  /** Follows a program that another one starts without a shell. */
  followProgram(words: string[], folder: string): Promise<void> {
    return this.followCommand(words, stateIn(folder));
  }

  private async followScript(text: string, state: ShellState): Promise<void> {
    if (this.depth >= MAX_DEPTH) return;
    this.depth++;
    await this.followStatements(parseShell(text.replaceAll(DOLLAR, '$')), state);
    this.depth--;
  }

  private async followStatements(statements: ShellStatement[], state: ShellState): Promise<void> {
    for (const statement of statements) {
      if (statement.kind === 'subshell') {
        await this.followStatements(statement.statements, copyOf(state));
      } else if (statement.kind === 'loop') {
        const values = variantsOf(statement.words, state).flat();
        state.variables.set(statement.variable, values);
        this.recordCommand(['for', ...values], state);
      } else {
        const written = statement.words.slice(DECLARATIONS.has(statement.words[0] ?? '') ? 1 : 0);
        const ends: ShellState[] = [];
        for (const words of variantsOf(written, state)) {
          for (const [name, value] of assignments(words)) state.variables.set(name, [value]);
          const end = { ...state };
          await this.followCommand(words, end, statement.input);
          ends.push(end);
        }
        const folders = [...new Set(ends.flatMap((end) => end.folders))].slice(0, MAX_VARIANTS);
        if (ends[0]) Object.assign(state, { folders, previousFolders: ends[0].previousFolders });
      }
    }
  }

  private async followCommand(words: string[], state: ShellState, input: ShellInput = {}): Promise<void> {
    for (const [, value] of assignments(words).filter(([name]) => name === 'PATH')) {
      const entries = value.split(':').filter((entry) => entry !== UNKNOWN);
      for (const folder of entries.flatMap((entry) => pathsNamedBy(entry, state))) this.searchPath.add(folder);
    }
    const [program, ...args] = words.slice(assignments(words).length);
    if (program === undefined) return;
    this.recordWords(words.join(' '));
    const command = [program, ...args];
    const name = nameOf(program);

    if (name === 'cd' || name === 'pushd') return this.changeFolder(args.at(-1), state);
    if (name === 'popd') return this.changeFolder('-', state);
    if (name === 'eval') return this.followScript(args.join(' '), state);
    if (program === '.' || program === 'source') return this.followFiles(args.slice(0, 1), state, 'sourced');
    if (program.includes('/') || /\.(?:py|sh)$/.test(program)) await this.followFiles([program], state, 'executable');
    if (isShell(program)) return this.followShellProgram(args, state, input);

    const inner = wrappedCommand(command);
    if (inner) return this.followCommand(inner, state, input);
    const code = interpretedCode(command);
    this.recordCommand(command, state);
    if (code) await this.followFiles(args.length > 0 ? code.files : (input.files ?? []), state, 'code');
    if (code && input.text) this.recordWords(input.text);
    if (code?.command) await this.followCommand(code.command, state);

    for (const path of configArguments(command).flatMap((word) => pathsNamedBy(word, state))) {
      this.configs.add(path);
      if (!isManifest(path)) this.guards.push(wholeFile(path, `it configures ${name} in ${this.gate}`));
    }
    for (const folder of state.folders) {
      for (const follow of this.followers) await follow(this, command, folder);
      for (const path of taskFilesOf(name).flatMap((file) => inside(folder, file))) await this.followTaskFile(path);
    }
  }

  private async changeFolder(word: string | undefined, state: ShellState): Promise<void> {
    if (word === undefined) return;
    const folders = word === '-' ? state.previousFolders : pathsNamedBy(word, state);
    state.previousFolders = state.folders;
    state.folders = folders;
    if (!word.includes('*')) return;
    state.folders = [...new Set((await this.tree.paths()).map(folderOf))].filter(matcher(folders));
  }

  /** @param args The arguments of `sh`, `bash` or another shell. */
  private async followShellProgram(args: string[], state: ShellState, input: ShellInput): Promise<void> {
    const { operands, rest } = readArguments(args, /^-\w*[oO]$/, 'operand');
    const flags = args
      .slice(0, args.length - rest.length)
      .filter((word) => /^-\w/.test(word))
      .join('');
    if (flags.includes('n')) return;
    if (flags.includes('c')) return this.followScript(operands[0] ?? '', copyOf(state));
    if (operands.length > 0) return this.followFiles(operands, state, 'shell');
    await this.followFiles(input.files ?? [], state, 'shell');
    await this.followScript(input.text ?? '', copyOf(state));
  }

  /** A file that is not there yet is guarded too: `python -m pytest` would run a new pytest.py. */
  private async followFiles(
    words: string[],
    state: ShellState,
    as: 'executable' | 'shell' | 'sourced' | 'code',
  ): Promise<void> {
    const paths = words.flatMap((word) => pathsNamedBy(word, state));
    for (const path of paths) {
      if (path === '' || path.includes('node_modules/') || isOneTest(path)) continue;
      if (!this.isFirstVisit('file', path, ...state.folders)) continue;
      // A manifest such as setup.py stays editable, because that is where dependencies are added.
      if (!isManifest(path)) this.guards.push(wholeFile(path, `${this.gate} runs it`));
      const target = await this.tree.read(path, 'symlink');
      if (target !== undefined) {
        paths.push(...inside(folderOf(path), target));
        continue;
      }
      const text = (await this.tree.read(path)) ?? '';
      const isCode = as === 'code' || (as === 'executable' && (path.endsWith('.py') || !isShellScript(text)));
      if (isCode) this.recordWords(text);
      else await this.followScript(text, as === 'sourced' ? state : { ...copyOf(state), scriptFolder: folderOf(path) });
    }
  }

  /** Reads a justfile, a tox.ini or a similar file loosely: every line is a command, without any key in front. */
  private async followTaskFile(path: string): Promise<void> {
    if (!this.isFirstVisit('tasks', path)) return;
    for (const line of ((await this.tree.read(path)) ?? '').split('\n')) {
      const command = line.replace(/^[\s@-]*(?:(?:commands\w*\s*=|(?:entry|cmd|run):)\s*)?/, '');
      await this.followShell(command.replace(/^(["'])(.*)\1$/, '$2'), folderOf(path));
    }
  }

  private recordCommand(words: string[], { folders }: ShellState): void {
    for (const folder of folders) this.commands.push({ words, folder });
  }

  private recordWords(text: string): void {
    for (const [word] of text.matchAll(/[A-Za-z][\w-]*/g)) this.words.add(word);
  }
}

/** The paths that a word could name. If its start is computed, the rest is tried from each likely folder. */
function pathsNamedBy(word: string, { folders, scriptFolder }: ShellState): string[] {
  const known = word.slice(word.lastIndexOf(UNKNOWN) + 1);
  if (known === word) return folders.flatMap((folder) => inside(folder, word));
  if (!/^(?:\/|$)/.test(known)) return [];
  return [...new Set([...folders, scriptFolder, ''].flatMap((folder) => inside(folder, `.${known}`)))];
}

/** The `NAME=value` words at the start of a command. */
function assignments(words: string[]): [string, string][] {
  const end = words.findIndex((word) => !/^\w+=/.test(word));
  return words
    .slice(0, end === -1 ? undefined : end)
    .map((word) => [word.slice(0, word.indexOf('=')), word.slice(word.indexOf('=') + 1)]);
}

/** The command with its variables filled in, once for each value that they could have. */
function variantsOf(words: string[], { variables }: ShellState): string[][] {
  const names = new Set([...words.join(' ').matchAll(/\$\{(\w+)\}/g)].map(([, name = '']) => name));
  let all = [words];
  for (const name of names) {
    const mark = `\${${name}}`;
    const values = variables.get(name) ?? [UNKNOWN];
    const filled = (word: string, value: string): string[] =>
      word === mark ? value.split(/\s+/) : [word.split(mark).join(value).slice(0, 4096)];
    all = all
      .flatMap((command) => values.map((value) => command.flatMap((word) => filled(word, value))))
      .slice(0, MAX_VARIANTS);
  }
  return all;
}
