import type { Config } from '../config/config.ts';

export type GateName = 'build' | 'lint' | 'test' | 'test_quick';

/** Where an attempt can go red, in the order of its checks. */
export type Stage = 'agent' | 'scope' | 'setup' | 'build' | 'lint' | 'test' | 'check';

export interface Red {
  gate: Stage;
  /** The gate's name and the end of its output. */
  reason: string;
}

export function markersLeft(paths: string[]): Red {
  return { gate: 'scope', reason: `scope: conflict markers are left in ${paths.slice(0, 20).join(', ')}` };
}

/** What an epic or a node froze when it started. It stays in the blob store, because commands can hold secrets. */
export interface Settings {
  checkout: string;
  config: Config;
  /** Without it, the work sees the variables of the newest command. */
  environment?: PinnedEnvironment;
}

export interface PinnedEnvironment {
  values: Record<string, string>;
  digests: Record<string, string>;
  /** The names of the variables that chose an account. */
  logins: string[];
}

export interface AgentProfile {
  name: string;
  family?: string;
  /** Whether its driver can steer a message into a running turn and prove that the model saw it. */
  steers: boolean;
  fallback?: string;
}

/** The part of the config that workflows decide by. */
export interface Policy {
  waves: Required<Config['waves']>;
  /** How many landed tasks a review waits for, while more are under way. */
  reviewBatch?: number;
  commits: Config['commits'];
  /** Whether only a person merges the base into the epic. */
  syncsManually?: boolean;
  /** Whether the config sets a budget, in place of Fleet's own. */
  hasBudget: boolean;
  attempts: number;
  repairs: number;
  fixRounds: number;
  maxFiles: number;
  historyEvents: number;
  /** The wait after an agent's first temporary error. It doubles with each one. */
  faultDelayMs: number;
  /** Which commands are configured. */
  has: Record<keyof Config['gates'] | 'setup' | 'relock' | 'notify', boolean>;
  /** Whether gates reuse what `setup` or an earlier gate left. */
  keepsOutput: boolean;
  agents: AgentProfile[];
  worker: string;
  escalate: string[];
  architect?: string;
  verifier?: string;
  reviewers: string[];
  families: number;
  /** Set if attempts run on remote runners. */
  runners?: { lostAfterMs: number };
}

/** An agent that the config no longer has keeps its name, and its turn says that it is missing. */
export function agentProfile(policy: Policy, name: string): AgentProfile {
  return policy.agents.find((agent) => agent.name === name) ?? { name, steers: false };
}

export function waveGates(policy: Policy): Exclude<GateName, 'test_quick'>[] {
  return (['build', 'lint', 'test'] as const).filter((gate) => policy.has[gate]);
}
