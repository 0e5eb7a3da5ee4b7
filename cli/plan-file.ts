import type { Config } from '../lib/core/config.ts';
import { FleetError } from '../lib/core/errors.ts';
import { readAnyPlan, type Imported, type ImportOptions } from '../lib/core/import/read-any-plan.ts';
import { LIMITS } from '../lib/core/limits.ts';
import type { Plan } from '../lib/core/plan.ts';
import { readInput } from './input.ts';
import { inform } from './output.ts';
import { describeImport } from './text/import.ts';

export type ImportFlags = Pick<ImportOptions, 'auto' | 'tag'>;

export async function importFile(file: string, options: ImportOptions): Promise<Imported> {
  return readAnyPlan(await readInput(file, 'plan', LIMITS.planBytes), file, options);
}

export async function readPlan(
  file: string,
  { agents }: Config,
  { auto, tag, dryRun }: ImportFlags & { dryRun?: boolean },
): Promise<Plan> {
  const imported = await importFile(file, { agents: Object.keys(agents), auto, tag });
  if (imported.format === 'Fleet') return imported.plan;
  inform(describeImport(imported, auto));
  // Such an epic would do nothing but take the name that the next try, with --auto, needs.
  if (!auto && !dryRun && imported.counts.automatic === 0)
    throw new FleetError(
      'No task is automatic, so nothing was started.',
      'Read what --auto would run: add --auto --dry-run',
    );
  return imported.plan;
}
