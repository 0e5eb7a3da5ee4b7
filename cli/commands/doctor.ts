import { type Check, runChecks } from '../../lib/client/doctor/doctor.ts';
import { indent, paragraphs } from '../../lib/client/text/paragraphs.ts';
import { plural } from '../../lib/text/format.ts';
import type { CliContext } from '../context.ts';
import { paint } from '../output.ts';
import { table } from '../render/layout.ts';

export async function doctor(context: CliContext, options: { gates?: boolean }): Promise<void> {
  const checks = await runChecks(context, options);
  const ok = checks.every((check) => check.ok);
  context.report({ ok, checks }, describeChecks);
  if (!ok) process.exitCode = 1;
}

function describeChecks({ checks }: { checks: Check[] }): string {
  const failed = checks.filter((check) => !check.ok);
  const rows = checks.map(({ name, ok, detail }) =>
    ok ? [paint.green('ok'), name, detail] : [paint.red('failed'), name, ''],
  );
  return paragraphs(
    table(rows),
    failed.length > 0
      ? [`${plural(failed.length, 'check')} failed.`]
      : ['All is well. No model was called, so no login was put to its provider.'],
    ...failed.map(({ name, detail, fix }) => [paint.bold(name), indent(detail), indent(fix)]),
  );
}
