// What a driver's folder says about its program. `programDriver` in program-driver.ts makes a driver of it.
import type { Environment } from '../../system/process.ts';
import type { AgentOptions, Driver, Turn, TurnEnd } from '../driver.ts';
import type { Access, Login } from '../logins/access.ts';
import type { ModelFailure } from './model-failure.ts';
import type { ToolGuard } from './tool-guard.ts';

/** A folder's driver.ts. Parsing fleet.yaml loads every one of them, so the rest of the folder is loaded on demand. */
export interface AgentProgram extends Omit<Driver, 'run'> {
  /** The program's name on PATH. */
  executable: string;
  /** Of the programs that have a login, `fleet init` makes the one with the lowest rank the worker. */
  rank: number;
  installCommand: string;
  /** A file that marks the folder above the program's `bin` as a standalone installation, which it needs whole. */
  bundleMarker?: string;
  /** What the file at this real path starts, if it is a launcher that would not work in a sandbox. */
  launcherTarget?: (path: string, userEnv: NodeJS.ProcessEnv) => Promise<LauncherTarget | undefined>;
  /** How to log in, ending with the command. */
  loginHint: string;
  /** For a driver of any program that speaks a protocol, the programs that it knows how to set up. */
  presets?: (Driver & AgentProgram)[];
  loadLogin(): Promise<ProgramLogin>;
  loadProtocol(): Promise<ProgramProtocol>;
}

export interface LauncherTarget {
  program: string;
  /** Where its installer may have put a Node for it. */
  node: string;
}

/** A folder's login.ts, which reads the user's own settings for the program. */
export interface ProgramLogin {
  findLogins: (userEnv: NodeJS.ProcessEnv) => Promise<Login[]>;
  /** Chooses the login and the settings that this agent gets. */
  resolveAccess: (agent: AgentOptions, userEnv: NodeJS.ProcessEnv, checkout?: string) => Promise<Access>;
}

/** A folder's protocol.ts, which starts the program and handles its events. */
export interface ProgramProtocol {
  start: (turn: Turn, access: Access) => ProgramStart;
  /** How to have it answer a prompt on stdin with no shell and no saved session. That renews an expired login. */
  ping?: (access: Access) => ProgramPing;
  /** How to have it prove that it speaks the protocol, with no login and no model call. It finishes with its version. */
  handshake?: (turn: ProgramTurn) => ProgramStart;
  /** The tools that the guard does not record, because repeating a call of one is harmless. */
  UNGUARDED_TOOLS?: string[];
}

/** What starting a program takes, with or without a prompt. */
export type ProgramTurn = Pick<Turn, 'agent' | 'state' | 'launch'>;

export type ProgramPing = Pick<ProgramStart, 'args' | 'env'>;

export interface ProgramStart {
  args: string[];
  env?: Environment;
  /** The driver's `inside` folder, whose code the program loads. */
  insideFolder?: string;
  /** Files for its private home, by relative path. */
  files?: Record<string, string>;
  /** A shell command that runs in the sandbox first. In it, `program` runs the agent's program. */
  prelude?: string;
  /** What it prints when it exits because the session to resume is missing, if it has no event for that. */
  sessionLostOutput?: RegExp;
  /** Its stderr has lines of JSON, which go to the event handler and not to the log. */
  logsJson?: boolean;
  /** It may still be writing its session when the turn ends, so its stdin is closed and it gets a moment to exit. */
  savesOnExit?: boolean;
  /** Sends the first request, and returns the handler of the program's events. */
  connect(channel: ProgramChannel): ProgramListener;
}

/** Gets the next event only once it is done with this one. */
export type ProgramListener = (event: object) => void | Promise<void>;

/** The connection to one running program. The first call that ends the turn wins. */
export interface ProgramChannel {
  guard: ToolGuard;
  /** Writes one line of JSON to its stdin. */
  send(message: object): void;
  /** Writes plain text to its stdin. */
  write(text: string): void;
  /** Logs a line. */
  log(text: string): void;
  /** Says how the turn ends if the program exits now. */
  expect(end: ProgramEnd | undefined): void;
  end(end: ProgramEnd): void;
}

export type ProgramEnd =
  | TurnEnd
  /** A model call failed, and the kind of failure decides how the turn ends. */
  | ({ kind: 'model_failed' } & ModelFailure)
  /** The program does not have the session that it was to resume. */
  | { kind: 'session_lost' };
