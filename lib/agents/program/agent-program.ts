// What is particular to one agent program. `driverFor` in program-driver.ts makes a driver of it.
import type { AgentConfig } from '../../config/config.ts';
import type { KnownDriver } from './installation.ts';
import { builtFile } from '../../system/package.ts';
import type { Environment } from '../../system/process.ts';
import type { Turn, TurnEnd } from '../driver.ts';
import type { ToolGuard } from './tool-guard.ts';
import type { Access, Login } from '../logins/access.ts';
import type { ModelFailure } from './model-failure.ts';

/** The folder of the code that Fleet loads into a program. */
export const INSIDE = builtFile('lib/agents/inside');

export interface AgentProgram {
  /** The command's name. */
  name: KnownDriver;
  /** How to log in, ending with the command. */
  loginHint: string;
  guarded: boolean;
  /** The logins that the user has for it. */
  logins(userEnv: NodeJS.ProcessEnv): Promise<Login[]>;
  /** The part of the user's set-up that this agent gets. */
  access(agent: AgentConfig, userEnv: NodeJS.ProcessEnv, checkout?: string): Promise<Access>;
  /** How to have it answer a prompt on stdin with no shell and no saved session. That renews an expired login. */
  ping(access: Access): { args: string[]; env?: Environment };
  /** How to start it for a turn. */
  start(turn: Turn, access: Access): ProgramStart;
}

export interface ProgramStart {
  args: string[];
  env?: Environment;
  read?: string[];
  /** Files for its private home, by relative path. */
  files?: Record<string, string>;
  /** A shell command that runs in the sandbox first. In it, `program` runs the agent's program. */
  prelude?: string;
  /** What it prints, if it has no event for that, when it exits for want of the session to resume. */
  forgot?: RegExp;
  /** Its stderr has lines of JSON, which go to the reader and not to the log. */
  logsJson?: boolean;
  /** Opens the exchange, and returns the reader of the program's events. */
  talk(link: ProgramChannel): (event: object) => void;
}

/** The line to one running program. The first call that ends the turn wins. */
export interface ProgramChannel {
  guard: ToolGuard;
  /** Writes one line of JSON to its stdin. */
  send(message: object): void;
  /** Writes the whole of its stdin. */
  input(text: string): void;
  /** Logs a line. */
  log(text: string): void;
  /** Says how the turn ends if the program exits now. */
  expect(end: ProgramEnd | undefined): void;
  end(end: ProgramEnd): void;
}

export type ProgramEnd =
  | TurnEnd
  /** A model call failed, and the turn ends as the kind of failure demands. */
  | ({ kind: 'unanswered' } & ModelFailure)
  /** The program does not have the session that it was to resume. */
  | { kind: 'forgotten' };
