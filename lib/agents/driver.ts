import type { Usage } from '../domain/usage.ts';
import type { Sandboxed } from '../sandbox/sandbox.ts';
import type { Environment } from '../system/process.ts';

/** Runs turns of one kind of agent. Timeouts, step limits, budgets, logs and the sandbox belong to the caller. */
export interface Driver {
  /** Whether a turn can continue an earlier turn's session. */
  resumes: boolean;
  /** Whether it can send a message into a running turn and prove that the model saw it. */
  steers: boolean;
  /** Whether finished tool calls are guarded, so that an interrupted turn can go on in the workspace that it left. */
  guarded: boolean;
  /** The model family of an agent that does not choose a model. */
  family?: string;
  /** The variables that choose an account. Without one, the program falls back to the login in the user's home. */
  accountVariables?: RegExp;
  run(turn: Turn): Promise<TurnEnd>;
}

/** The part of an agent's entry in fleet.yaml that a driver reads. */
export interface AgentOptions {
  model?: string;
  family?: string;
  command?: string[];
  args: string[];
  /** The names of the variables that it is granted. */
  env?: string[];
  guard?: boolean;
}

export interface Turn {
  agent: AgentOptions;
  prompt: string;
  /** The prompt for a new session, if `session` turns out to be gone. `prompt` may rely on the old one's history. */
  wholePrompt(): Promise<string>;
  /** The environment that the user started Fleet with: where the driver finds this agent's keys, logins and PATH. */
  userEnv: NodeJS.ProcessEnv;
  /** The user's own checkout, where a program's settings may choose its model or its login. */
  checkout?: string;
  /** The working directory, as the program sees it. */
  workspace: string;
  /** A folder that all turns of one conversation share, as the program sees it. The agent can write it. */
  state: string;
  /** A folder of the same conversation that the agent cannot see, for what the host must be able to trust. */
  records: string;
  /** The session to continue, as an earlier turn reported it. */
  session?: string;
  /** A crash interrupted this same turn, and the workspace is as it was left. Only ever set for a guarded driver. */
  interrupted: boolean;
  /** Starts the program in the sandbox. The caller kills it when a limit is hit, and in any case once `run` returns. */
  launch(program: ProgramLaunch): Promise<Sandboxed>;
  report(event: TurnEvent): void;
  /** A driver that can prove delivery calls this once its program takes messages, and reports `delivered` for each. */
  onMessage(steer: (message: SteeredMessage) => void): void;
}

export interface SteeredMessage {
  id: string;
  text: string;
}

export interface ProgramLaunch {
  command: string[];
  env?: Environment;
  /** The model's and the login's `host[:port]` entries. */
  hosts?: string[];
  /** Host paths to mount read-only, such as the program's own installation. */
  read?: string[];
  /** Values to mask in logs and to keep out of commits. */
  secrets?: string[];
}

export type TurnEvent =
  | { type: 'session'; id: string }
  /** One model call ended. `usage` is that call's alone. */
  | { type: 'step'; usage: Usage }
  /** Spend that the steps so far left out, from a program that tells it late. */
  | { type: 'spend'; usage: Usage }
  /** Text for the log that people read: what the agent said, the tools that it called, its program's errors. */
  | { type: 'log'; text: string }
  /** The program is active, but produced nothing worth logging. */
  | { type: 'alive' }
  | { type: 'delivered'; message: string };

export type TurnEnd =
  | { kind: 'finished'; message: string }
  /** The agent's own failure, which costs an attempt. */
  | { kind: 'failed'; reason: string }
  /** A temporary error. It is an `outage` if the provider is down or unreachable, and not if the program crashed. */
  | { kind: 'fault'; reason: string; outage?: true }
  /** A usage limit, until `resetsAt` in epoch milliseconds. */
  | { kind: 'limited'; resetsAt: number }
  /** Nothing will work until a person acts: a refused login, a missing program, an unknown model. */
  | { kind: 'broken'; reason: string; hint: string };
