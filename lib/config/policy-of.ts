// This reads the driver registry, which workflows must not load, so it is not beside `Policy` in lib/domain.
import { DRIVERS } from '../agents/drivers.ts';
import type { Policy } from '../domain/policy.ts';
import type { Config } from './config.ts';

/** A rolling wave takes only what has finished, so there a larger size saves gates. */
const WAVE_SIZES = { rolling: 16, lockstep: 4 };
const REVIEW_BATCH = 4;

export const wavesOf = ({ waves }: Config): Policy['waves'] => ({
  ...waves,
  size: waves.size ?? WAVE_SIZES[waves.schedule],
});

export function policyOf(config: Config): Policy {
  const { gates, limits, roles, review, waves } = config;
  const agents = Object.entries(config.agents).map(([name, { family, driver, fallback }]) => ({
    name,
    family,
    fallback,
    steers: DRIVERS[driver].steers,
  }));
  return {
    waves: wavesOf(config),
    reviewBatch: waves.size ?? REVIEW_BATCH,
    commits: config.commits,
    syncsManually: config.sync === 'manual',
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
    verifier: roles.verifier,
    reviewers: review.reviewers,
    families: review.families,
    runners: config.runners && { lostAfterMs: config.runners.lost_after },
  };
}
