import { dryRun } from '../../lib/client/dry-run.ts';
import { readRunRequest, type StartOptions, startEpic } from '../../lib/client/start-epic.ts';
import type { CliContext } from '../context.ts';
import { describeDryRun } from '../render/dry-run.ts';
import { followAndReport, reportEpic } from './epic.ts';

export async function run(
  context: CliContext,
  goal: string | undefined,
  options: StartOptions & { detach?: boolean },
): Promise<void> {
  const request = await readRunRequest(context, goal, options);
  if (options.dryRun) return context.report(dryRun(request), describeDryRun);

  const epic = await startEpic(context, request, options);
  if (options.detach) reportEpic(context, epic);
  else await followAndReport(context, epic);
}
