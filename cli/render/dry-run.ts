import type { DryRun } from '../../lib/client/dry-run.ts';
import { refName, shortCommit } from '../../lib/domain/ids.ts';
import { plural } from '../../lib/text/format.ts';
import { table } from './layout.ts';

export function describeDryRun({ name, base, tasks, waves, left, warnings }: DryRun): string {
  const from = `${name} would start from ${refName(base.ref)} (${shortCommit(base.commit)})`;
  if (!tasks) return `${from}, with a framing for you to approve.`;
  return [
    `${from} and run ${waves.flat().length} of its ${plural(tasks.length, 'task')}${waves.length > 0 ? ', in about this order:' : '.'}`,
    ...table(waves.map((wave, index) => [`  ${index + 1}.`, wave.join(', ')])),
    ...(left.length > 0 ? ['These would wait for a person:'] : []),
    ...table(left.map(({ task, why }) => [`  ${task}`, why])),
    ...warnings.map((warning) => `warning: ${warning}`),
  ].join('\n');
}
