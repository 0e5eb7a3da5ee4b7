import type { Check } from '../../lib/client/doctor/checks.ts';
import { indent, paragraphs } from '../../lib/client/text/paragraphs.ts';
import { plural } from '../../lib/text/format.ts';
import { paint } from '../output.ts';
import { table } from './layout.ts';

export function describeChecks({ checks }: { checks: Check[] }): string {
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
