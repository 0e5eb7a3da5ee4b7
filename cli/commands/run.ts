import { dryRun, type DryRun } from '../../lib/client/dry-run.ts';
import { readRunRequest, startEpic, type StartOptions } from '../../lib/client/start-epic.ts';
import { refName, shortCommit } from '../../lib/domain/ids.ts';
import { plural } from '../../lib/text/format.ts';
import type { CliContext } from '../context.ts';
import { inform } from '../output.ts';
import { table } from '../render/layout.ts';
import { followAndReport, reportEpic } from './epic.ts';

export async function run(
  context: CliContext,
  goal: string | undefined,
  options: StartOptions & { detach?: boolean; pr?: boolean },
): Promise<void> {
  const request = await readRunRequest(context, goal, options);
  if (options.dryRun) return context.report(dryRun(request), describeDryRun);

  const epic = await startEpic(context, request, options);
  if (options.pr) {
    // Loaded late, since most runs do without it.
    const { publishEpic } = await import('../../lib/client/pull-request/publish.ts');
    await publishEpic(context, epic.id, { follow: true }).catch((error: unknown) => {
      inform(`${epic.id} has started, but will open no pull request until you run: fleet pr ${epic.id} --follow`);
      throw error;
    });
  }
  if (options.detach) reportEpic(context, epic);
  else await followAndReport(context, epic);
}

function describeDryRun({ name, base, tasks, waves, left, warnings }: DryRun): string {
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
