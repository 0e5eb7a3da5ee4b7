import type { ShellInvocation } from '../../protection/gates/command-walker.ts';
import { shellWord } from '../../text/shell-quote.ts';
import type { ProjectFiles } from './project-files.ts';

export const GATES = ['build', 'lint_fix', 'lint', 'test'] as const;
export type GateKey = (typeof GATES)[number];

/** A command of one program, split into words. */
export interface CommandLine {
  /** As the program gets them. */
  words: string[];
  /** The same words as shell text. */
  written: string[];
}

/**
 * The shell commands for one project, to be run in its folder. `setup` and `relock` have the network. Gates have none
 * and no terminal: they get only what `setup` left in the checkout and the home folder.
 */
export interface ProjectCommands {
  kind: string;
  /** The programs that belong to this kind. */
  programs: RegExp;
  setup?: string;
  /** Installs what only CI's checks need. An epic can do without it. */
  extraSetup?: (string | false)[];
  relock?: string;
  /** What is usual for this kind, for where CI says nothing. */
  gates: Partial<Record<GateKey, (string | false | undefined)[]>>;
  /** Set where there are no tests, and the runner would pass for having found none. */
  lacksTests?: boolean;
  /** Whether manifests in its subfolders belong to it. */
  hasMembers: boolean;
  /** Build folders that are worth keeping between gate runs. */
  cache?: string[];
  /**
   * Rewrites a command so that it runs offline, with what `setup` installed. Undefined if the usual gates replace it.
   * @param home The project's folder, from the one that the command runs in.
   */
  adapt?: (command: CommandLine, home: string) => string | undefined;
}

/** @param ci All that CI's checking jobs start, with folders from the top of the checkout. */
export type Detector = (files: ProjectFiles, ci: ShellInvocation[]) => ProjectCommands | undefined;

/** One command that runs those given, in order, and stops at the first that fails. */
export function chain(commands: (string | false | undefined)[]): string | undefined {
  return commands.filter(Boolean).join(' && ') || undefined;
}

export const inFolder = (folder: string, command: string): string =>
  folder === '' ? command : `(cd ${shellWord(folder.replace(/^-/, './-'))} && ${command})`;

/** Like `shellWord`, but an option stays as people write it. */
export const argument = (word: string): string =>
  word.replace(/^(-*)(.*)$/s, (_, dashes: string, rest: string) => dashes + (dashes && !rest ? '' : shellWord(rest)));

export const commandLine = (words: string[]): CommandLine => ({ words, written: words.map(argument) });
