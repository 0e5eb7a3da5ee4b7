import { warningsAbout } from '../../lib/client/dry-run.ts';
import { importFile, type PlanFileOptions } from '../../lib/client/plan-file.ts';
import { formatPlan } from '../../lib/config/plan-format.ts';
import type { CliContext } from '../context.ts';
import { inform } from '../output.ts';
import { describeImport } from '../render/import.ts';

export async function importPlan(context: CliContext, file: string, options: PlanFileOptions): Promise<void> {
  const imported = await importFile(file, options);
  const warnings = warningsAbout(imported.plan.tasks);
  context.report({ ...imported, warnings }, ({ plan }) => formatPlan(plan));
  if (context.json) return;
  inform(describeImport(imported, options.auto));
  for (const warning of warnings) inform(`warning: ${warning}`);
}
