import type { AgentConfig, Config } from '../config/config.ts';

export type GateName = 'build' | 'lint' | 'test' | 'test_quick';

/** Where an attempt can go red, in the order of its checks. */
export type Stage = 'agent' | 'scope' | 'setup' | 'build' | 'lint' | 'test';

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
  waves: Config['waves'];
  commits: Config['commits'];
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
  reviewers: string[];
  families: number;
  /** Set if attempts run on remote runners. */
  runners?: { lostAfterMs: number };
}

const STEERING_DRIVERS: AgentConfig['driver'][] = ['pi', 'claude'];

export function policyOf(config: Config): Policy {
  const { gates, limits, roles, review } = config;
  const agents = Object.entries(config.agents).map(([name, { family, driver, fallback }]) => ({
    name,
    family,
    fallback,
    steers: STEERING_DRIVERS.includes(driver),
  }));
  return {
    waves: config.waves,
    commits: config.commits,
    hasBudget: (limits.budget_tokens ?? limits.budget_usd) !== undefined,
    attempts: limits.attempts ?? Math.max(2, roles.escalate.length + 1),
    repairs: limits.repairs,
    fixRounds: limits.fix_rounds,
    maxFiles: limits.max_files,
    historyEvents: limits.history_events,
    faultDelayMs: 1000,
    has: {
      setup: !!config.setup,
      relock: !!config.relock,
      notify: !!config.notify,
      build: !!gates.build,
      lint_fix: !!gates.lint_fix,
      lint: !!gates.lint,
      test: true,
      test_quick: !!gates.test_quick,
    },
    keepsOutput: !!config.setup || config.sandbox.cache.length > 0,
    agents,
    worker: roles.worker ?? agents[0]?.name ?? '',
    escalate: roles.escalate,
    architect: roles.architect,
    reviewers: review.reviewers,
    families: review.families,
    runners: config.runners && { lostAfterMs: config.runners.lost_after },
  };
}

/** An agent that the config no longer has keeps its name, and its turn says that it is missing. */
export function agentProfile(policy: Policy, name: string): AgentProfile {
  return policy.agents.find((agent) => agent.name === name) ?? { name, steers: false };
}

export function waveGates(policy: Policy): GateName[] {
  return (['build', 'lint', 'test'] as const).filter((gate) => policy.has[gate]);
}
