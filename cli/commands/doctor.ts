import { runChecks } from '../../lib/client/doctor/doctor.ts';
import type { CliContext } from '../context.ts';
import { describeChecks } from '../render/doctor.ts';

export async function doctor(context: CliContext, options: { gates?: boolean }): Promise<void> {
  const checks = await runChecks(context, options);
  const ok = checks.every((check) => check.ok);
  context.report({ ok, checks }, describeChecks);
  if (!ok) process.exitCode = 1;
}
