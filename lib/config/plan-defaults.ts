import type { PlannedTask } from '../domain/task/task.ts';
import type { WrittenTask } from './plan-schema.ts';

export function withDefaults({ id, title, ...fields }: WrittenTask): PlannedTask {
  const state = fields.spec === undefined ? 'spec_needed' : 'ready';
  return {
    id,
    title: title || id,
    mode: 'manual',
    state,
    priority: 5,
    needs: [],
    scope: [],
    tests: true,
    may_touch: [],
    ...fields,
  };
}
