import { formatPlan } from '../../lib/config/plan.ts';
import type { Context } from '../context.ts';
import { inform } from '../output.ts';
import { importFile, type ImportFlags } from '../plan-file.ts';
import { warningsAbout } from '../../lib/client/dry-run.ts';
import { describeImport } from '../render/import.ts';

export async function importPlan(context: Context, file: string, flags: ImportFlags): Promise<void> {
  const imported = await importFile(file, flags);
  const warnings = warningsAbout(imported.plan.tasks);
  context.report({ ...imported, warnings }, ({ plan }) => formatPlan(plan));
  if (context.json) return;
  inform(describeImport(imported, flags.auto));
  for (const warning of warnings) inform(`warning: ${warning}`);
}
