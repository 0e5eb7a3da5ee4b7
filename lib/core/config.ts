import ms from 'ms';
import { z } from 'zod';

const command = z.string().trim().min(1);
const list = z.array(z.string().min(1)).default([]);
const count = z.int().min(1);
const duration = z.string().transform((text) => ms(text as ms.StringValue));

const agentSchema = z.strictObject({
  driver: z.enum(['opencode', 'pi', 'claude', 'codex', 'command']),
  model: z.string().optional(),
  family: z.string().optional(),
  /** The program and its leading arguments. Required by the `command` driver; the others default to their own name. */
  command: z.array(z.string()).min(1).optional(),
  args: z.array(z.string()).default([]),
  /** Names of variables that only this agent gets. */
  env: list,
  /** `host[:port]` entries that only this agent may reach. */
  network: list,
});

export const configSchema = z.strictObject({
  base: z.string().optional(),
  setup: command.optional(),
  relock: command.optional(),
  notify: command.optional(),
  gates: z.strictObject({
    build: command.optional(),
    lint_fix: command.optional(),
    lint: command.optional(),
    test: command,
    test_quick: command.optional(),
  }),
  agents: z.record(z.string(), agentSchema),
  roles: z.strictObject({ worker: z.string().optional(), architect: z.string().optional() }).prefault({}),
  review: z.strictObject({ reviewers: list, families: z.int().min(0).default(3) }).prefault({}),
  waves: z
    .strictObject({
      schedule: z.enum(['rolling', 'lockstep']).default('rolling'),
      size: count.default(4),
      concurrency: count.default(3),
    })
    .prefault({}),
  limits: z
    .strictObject({
      attempts: count.default(2),
      max_files: count.default(5),
      agent_timeout: duration.prefault('30m'),
      agent_idle: duration.prefault('10m'),
      agent_steps: count.default(300),
      gate_timeout: duration.prefault('20m'),
      budget_usd: z.number().positive().optional(),
      budget_tokens: count.optional(),
      history_events: z.int().min(50).default(3000),
    })
    .prefault({}),
  protect: list,
  sandbox: z
    .strictObject({
      kind: z.enum(['auto', 'bwrap', 'none']).default('auto'),
      read: list,
      write: list,
      cache: list,
      copy: list,
      env: list,
      network: list,
    })
    .prefault({}),
});

/** A checked `fleet.yaml`, with defaults filled in and durations in milliseconds. */
export type Config = z.output<typeof configSchema>;
export type AgentConfig = z.output<typeof agentSchema>;
