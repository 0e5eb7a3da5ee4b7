/** Follows commands into the files that they run, and notes what it passes on the way. */
import { isManifest } from '../../workspace/setup/manifest-files.ts';
import type { Guard, Tree } from './guard.ts';
import { followMake } from './make.ts';
import { followPackageManager } from './packages.ts';
import { folderOf, inside, matcher, nameOf } from '../paths.ts';
import { interpreted, isShell, isShellScript, readArguments, wrapped } from './programs.ts';
import { DOLLAR, parseShell, UNKNOWN, type Statement } from './shell.ts';
import { isOneTest } from '../tests/test-files.ts';
import { configArguments, taskFilesOf } from './tools.ts';

/** What a shell knows at one point of a script. */
interface WorkingFolder {
  /** Its working folder, or each that it could be. */
  folders: string[];
  /** Where `cd -` leads. */
  formerly: string[];
  variables: Map<string, string[]>;
  /** The folder of the script that it is reading. */
  home: string;
}

/** A command or the list of a `for` loop, and the folder that it runs in. */
export interface ShellInvocation {
  words: string[];
  folder: string;
}

const KEYWORDS = new Set([
  '!',
  '{',
  '}',
  'if',
  'then',
  'elif',
  'else',
  'do',
  'while',
  'until',
  'export',
  'local',
  'readonly',
]);
const MAX_SPELLINGS = 200;
const MAX_DEPTH = 100;

const placeAt = (folder: string): WorkingFolder => ({
  folders: [folder],
  formerly: [folder],
  variables: new Map(),
  home: folder,
});

export class CommandWalker {
  readonly guards: Guard[] = [];
  /** Every word on the way. A tool counts as used when its name is among them. */
  readonly words = new Set<string>();
  readonly commands: ShellInvocation[] = [];
  /** The files of settings that the commands name. */
  readonly configs = new Set<string>();
  /** The folders of the checkout that the commands put on PATH. */
  readonly searchPath = new Set<string>();
  private readonly seen = new Set<string>();
  private depth = 0;

  /** @param gate What refusals call the command: "the test gate", "setup". */
  constructor(
    readonly tree: Tree,
    readonly gate: string,
  ) {}

  /** True the first time only, which ends every cycle. */
  isNew(...key: string[]): boolean {
    return this.seen.size < this.seen.add(JSON.stringify(key)).size;
  }

  /** Follows a command that starts in a shell of its own. */
  start(text: string, folder: string): Promise<void> {
    return this.shell(text, placeAt(folder));
  }

  /** Follows a program that another one starts without a shell. */
  spawn(words: string[], folder: string): Promise<void> {
    return this.command(words, placeAt(folder));
  }

  private async shell(text: string, place: WorkingFolder): Promise<void> {
    if (this.depth >= MAX_DEPTH) return;
    this.depth++;
    await this.statements(parseShell(text.replaceAll(DOLLAR, '$')), place);
    this.depth--;
  }

  /** The paths that a word could name. What follows a computed start is tried from the likely folders. */
  private resolve(word: string, { folders, home }: WorkingFolder): string[] {
    const known = word.slice(word.lastIndexOf(UNKNOWN) + 1);
    if (known === word) return folders.flatMap((folder) => inside(folder, word));
    if (!/^(?:\/|$)/.test(known)) return [];
    return [...new Set([...folders, home, ''].flatMap((folder) => inside(folder, `.${known}`)))];
  }

  private async command(
    words: string[],
    place: WorkingFolder,
    input: { files?: string[]; text?: string } = {},
  ): Promise<void> {
    for (const [, value] of assignments(words).filter(([name]) => name === 'PATH')) {
      const entries = value.split(':').filter((entry) => entry !== UNKNOWN);
      for (const folder of entries.flatMap((entry) => this.resolve(entry, place))) this.searchPath.add(folder);
    }
    const [program, ...args] = words.slice(assignments(words).length);
    if (program === undefined) return;
    this.mention(words.join(' '));
    const command = [program, ...args];
    const name = nameOf(program);

    if (name === 'cd' || name === 'pushd') return this.enter(args.at(-1), place);
    if (name === 'popd') return this.enter('-', place);
    if (name === 'eval') return this.shell(args.join(' '), place);
    if (program === '.' || program === 'source') return this.run(args.slice(0, 1), place, 'sourced');
    if (program.includes('/') || /\.(?:py|sh)$/.test(program)) await this.run([program], place, 'executable');
    if (isShell(program)) return this.subshell(args, place, input);

    const inner = wrapped(command);
    if (inner) return this.command(inner, place, input);
    const code = interpreted(command);
    this.note(command, place);
    if (code) await this.run(args.length > 0 ? code.files : (input.files ?? []), place, 'code');
    if (code && input.text) this.mention(input.text);
    if (code?.command) await this.command(code.command, place);

    for (const path of configArguments(command).flatMap((word) => this.resolve(word, place))) {
      this.configs.add(path);
      if (!isManifest(path)) this.guards.push({ covers: path, why: `it configures ${name} in ${this.gate}` });
    }
    for (const folder of place.folders) {
      if (/^g?make$/.test(name)) await followMake(this, args, folder);
      await followPackageManager(this, command, folder);
      for (const path of taskFilesOf(name).flatMap((file) => inside(folder, file))) await this.taskFile(path);
    }
  }

  private async statements(statements: Statement[], place: WorkingFolder): Promise<void> {
    let previous: string[] = [];
    for (const statement of statements) {
      if (statement.kind === 'subshell') {
        await this.statements(statement.statements, copyOf(place));
        continue;
      }
      const start = statement.words.findIndex((word) => !KEYWORDS.has(word));
      const written = start === -1 ? [] : statement.words.slice(start);
      const piped = statement.isPiped && previous[0] === 'cat' ? previous.slice(1) : [];
      const input = { files: statement.stdin === undefined ? piped : [statement.stdin], text: statement.heredoc };
      previous = written;
      if (written[0] === 'for') {
        place.variables.set(written[1] ?? '', spellings(written.slice(3), place).flat());
        this.note(['for', ...(place.variables.get(written[1] ?? '') ?? [])], place);
        continue;
      }
      const ends: WorkingFolder[] = [];
      for (const words of spellings(written, place)) {
        for (const [name, value] of assignments(words)) place.variables.set(name, [value]);
        const end = { ...place };
        await this.command(words, end, input);
        ends.push(end);
      }
      const folders = [...new Set(ends.flatMap((end) => end.folders))].slice(0, MAX_SPELLINGS);
      if (ends[0]) Object.assign(place, { folders, formerly: ends[0].formerly });
    }
  }

  private async enter(word: string | undefined, place: WorkingFolder): Promise<void> {
    if (word === undefined) return;
    const folders = word === '-' ? place.formerly : this.resolve(word, place);
    place.formerly = place.folders;
    place.folders = folders;
    if (!word.includes('*')) return;
    place.folders = [...new Set((await this.tree.paths()).map(folderOf))].filter(matcher(folders));
  }

  private async subshell(
    words: string[],
    place: WorkingFolder,
    input: { files?: string[]; text?: string },
  ): Promise<void> {
    const { operands, rest } = readArguments(words, /^-\w*[oO]$/, 'operand');
    const flags = words
      .slice(0, words.length - rest.length)
      .filter((word) => /^-\w/.test(word))
      .join('');
    if (flags.includes('n')) return;
    if (flags.includes('c')) return this.shell(operands[0] ?? '', copyOf(place));
    if (operands.length > 0) return this.run(operands, place, 'shell');
    await this.run(input.files ?? [], place, 'shell');
    await this.shell(input.text ?? '', copyOf(place));
  }

  /** A file that is not there yet is guarded too: `python -m pytest` would run a new pytest.py. */
  private async run(
    words: string[],
    place: WorkingFolder,
    as: 'executable' | 'shell' | 'sourced' | 'code',
  ): Promise<void> {
    const paths = words.flatMap((word) => this.resolve(word, place));
    for (const path of paths) {
      if (path === '' || path.includes('node_modules/') || isOneTest(path)) continue;
      if (!this.isNew('file', path, ...place.folders)) continue;
      // Such as setup.py, where dependencies are added.
      if (!isManifest(path)) this.guards.push({ covers: path, why: `${this.gate} runs it` });
      const target = await this.tree.target(path);
      if (target !== undefined) {
        paths.push(...inside(folderOf(path), target));
        continue;
      }
      const text = (await this.tree.read(path)) ?? '';
      if (as === 'code' || (as === 'executable' && (path.endsWith('.py') || !isShellScript(text)))) this.mention(text);
      else await this.shell(text, as === 'sourced' ? place : { ...copyOf(place), home: folderOf(path) });
    }
  }

  /** The commands in a justfile, a tox.ini and their like, read loosely: every line, less a key in front. */
  private async taskFile(path: string): Promise<void> {
    if (!this.isNew('tasks', path)) return;
    for (const line of ((await this.tree.read(path)) ?? '').split('\n')) {
      const command = line.replace(/^[\s@-]*(?:(?:commands\w*\s*=|(?:entry|cmd|run):)\s*)?/, '');
      await this.start(command.replace(/^(["'])(.*)\1$/, '$2'), folderOf(path));
    }
  }

  private note(words: string[], { folders }: WorkingFolder): void {
    for (const folder of folders) this.commands.push({ words, folder });
  }

  private mention(text: string): void {
    for (const [word] of text.matchAll(/[A-Za-z][\w-]*/g)) this.words.add(word);
  }
}

const copyOf = (place: WorkingFolder): WorkingFolder => ({ ...place, variables: new Map(place.variables) });

/** The `NAME=value` words at the start of a command. */
function assignments(words: string[]): [string, string][] {
  const end = words.findIndex((word) => !/^\w+=/.test(word));
  return words
    .slice(0, end === -1 ? undefined : end)
    .map((word) => [word.slice(0, word.indexOf('=')), word.slice(word.indexOf('=') + 1)]);
}

/** The command with its variables filled in: once for each value of a loop's. */
function spellings(words: string[], { variables }: WorkingFolder): string[][] {
  const names = new Set([...words.join(' ').matchAll(/\$\{(\w+)\}/g)].map(([, name = '']) => name));
  let all = [words];
  for (const name of names) {
    const mark = `\${${name}}`;
    const values = variables.get(name) ?? [UNKNOWN];
    const filled = (word: string, value: string): string[] =>
      word === mark ? value.split(/\s+/) : [word.split(mark).join(value).slice(0, 4096)];
    all = all
      .flatMap((command) => values.map((value) => command.flatMap((word) => filled(word, value))))
      .slice(0, MAX_SPELLINGS);
  }
  return all;
}
