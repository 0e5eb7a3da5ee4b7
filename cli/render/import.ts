import type { Imported } from '../../lib/config/importers/read-any-plan.ts';
import { fileOf, noteOn } from '../../lib/config/importers/source.ts';
import { plural } from '../../lib/text/format.ts';
import { table } from './layout.ts';

export function describeImport({ format, counts, held, skipped, notes }: Imported, auto = false): string {
  const { automatic, manual, waiting, finished } = counts;
  const others = Object.entries({
    manual,
    'held back': held.length,
    'without a spec': waiting - held.length,
    optional: skipped.length,
    finished: finished - skipped.length,
  });
  const tally = [`${automatic} automatic`, ...others.flatMap(([what, count]) => (count > 0 ? `${count} ${what}` : []))];
  const how =
    format === 'Fleet' ? 'give it mode: auto' : 'give it mode: auto in the plan, or add --auto for all of them';
  return [
    `Read ${plural(automatic + manual + waiting + finished, 'task')} from ${fileOf(format)}: ${tally.join(', ')}.`,
    ...(manual > 0 && !auto ? [`To let Fleet run a manual task, ${how}.`] : []),
    ...(held.length > 0 ? ['These are held back until you hand them over with fleet task ready:'] : []),
    ...table(held.map(({ task, why }) => [`  ${task}`, why])),
    ...noteOn('These optional tasks are dropped, unless you add --optional', skipped),
    ...notes.map((note) => `note: ${note}`),
  ].join('\n');
}
