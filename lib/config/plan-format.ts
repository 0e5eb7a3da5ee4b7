// Apart from plan.ts, whose schemas `fleet export` should not have to load.
import { Document } from 'yaml';
import type { PlannedTask } from '../domain/task/task.ts';
import { withDefaults } from './plan-defaults.ts';
import type { Plan } from './plan.ts';

/** YAML that `parsePlan` reads back as the same plan. */
export function formatPlan({ name, goal, checks, tasks }: Plan): string {
  const document = new Document();
  const written = tasks.map((task) => writtenAs(task, document));
  document.contents = document.createNode(
    { name, goal: goal || undefined, checks: checks?.length ? checks : undefined, tasks: written },
    { aliasDuplicateObjects: false },
  );
  return document.toString({ lineWidth: 0, flowCollectionPadding: false, doubleQuotedAsJSON: true });
}

/** Without its defaults, with each list on one line, and with the spec last. */
function writtenAs(task: PlannedTask, document: Document): Record<string, unknown> {
  const { id, title, parent, mode, reason, spec, ...rest } = task;
  const implied: Record<string, unknown> = withDefaults({ id, spec });
  const written: Record<string, unknown> = { id };
  for (const [key, value] of Object.entries({ title, parent, mode, reason, ...rest })) {
    if (Array.isArray(value)) {
      if (value.length > 0) written[key] = document.createNode(value, { flow: true });
    } else if (value !== implied[key]) written[key] = value;
  }
  written.spec = spec;
  return written;
}
