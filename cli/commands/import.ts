import { formatPlan } from '../../lib/core/plan.ts';
import type { Context } from '../context.ts';
import { inform } from '../output.ts';
import { importFile, type ImportFlags } from '../plan-file.ts';
import { warningsAbout } from '../rehearsal.ts';
import { describeImport } from '../text/import.ts';

export async function importPlan(context: Context, file: string, flags: ImportFlags): Promise<void> {
  const imported = await importFile(file, flags);
  const warnings = warningsAbout(imported.plan.tasks);
  context.report({ ...imported, warnings }, ({ plan }) => formatPlan(plan));
  if (context.json) return;
  inform(describeImport(imported, flags.auto));
  for (const warning of warnings) inform(`warning: ${warning}`);
}
