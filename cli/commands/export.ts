import { exportPlan } from '../../lib/client/export-plan.ts';
import { formatPlan } from '../../lib/config/plan-format.ts';
import type { CliContext } from '../context.ts';

export function exportEpic(context: CliContext, id: string): void {
  context.report(exportPlan(context, id), formatPlan);
}
