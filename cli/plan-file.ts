import type { Config } from '../lib/config/config.ts';
import { FleetError } from '../lib/errors.ts';
import { readAnyPlan, type Imported, type ImportOptions } from '../lib/config/importers/read-any-plan.ts';
import { LIMITS } from '../lib/config/limits.ts';
import type { Plan } from '../lib/config/plan.ts';
import { readInput } from '../lib/client/input-files.ts';
import { inform } from './output.ts';
import { describeImport } from './render/import.ts';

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
