import type { Config } from '../config/config.ts';
import { type Imported, type ImportOptions, readAnyPlan } from '../config/importers/read-any-plan.ts';
import { LIMITS } from '../config/limits.ts';
import type { Plan } from '../config/plan.ts';
import { FleetError } from '../errors.ts';
import type { ClientContext } from './context.ts';
import { readInput } from './input-files.ts';
import { documentsBeside } from './plan-documents.ts';

export type PlanFileOptions = Pick<ImportOptions, 'auto' | 'tag' | 'optional'> & { dryRun?: boolean };

export async function importFile(file: string, options: ImportOptions): Promise<Imported> {
  const text = await readInput(file, 'plan', LIMITS.planBytes);
  return readAnyPlan(text, file, { ...options, documents: await documentsBeside(file) });
}

export async function readPlan(
  context: ClientContext,
  file: string,
  { agents }: Config,
  { auto, tag, optional, dryRun }: PlanFileOptions,
): Promise<Plan> {
  const imported = await importFile(file, { agents: Object.keys(agents), auto, tag, optional });
  if (imported.format === 'Fleet') return imported.plan;
  context.callbacks.planImported?.(imported, auto);
  // Such an epic would do nothing but take the name that the next try, with --auto, needs.
  if (!auto && !dryRun && imported.counts.automatic === 0)
    throw new FleetError(
      'No task is automatic, so nothing was started.',
      'Read what --auto would run: add --auto --dry-run',
    );
  return imported.plan;
}
