import { z } from 'zod';

const list = z.array(z.string().min(1)).default([]);

const taskSchema = z.strictObject({
  id: z.string(),
  title: z.string(),
  spec: z.string().optional(),
  mode: z.enum(['auto+', 'auto', 'manual']).default('manual'),
  state: z.enum(['spec_needed', 'ready', 'done', 'dropped']),
  priority: z.number().default(5),
  needs: list,
  scope: list,
  tests: z.boolean().default(true),
  max_files: z.int().min(1).optional(),
  may_touch: list,
  agent: z.string().optional(),
  parent: z.string().optional(),
});

export const planSchema = z.strictObject({
  name: z.string(),
  goal: z.string().default(''),
  tasks: z.array(taskSchema),
});

/** A checked plan, with `defaults` folded into its tasks. */
export type Plan = z.output<typeof planSchema>;
export type PlannedTask = z.output<typeof taskSchema>;
