import { type InitOptions, initProject } from '../../lib/client/init/init.ts';
import type { CliContext } from '../context.ts';
import { describeInit } from '../render/init.ts';

export async function init(context: CliContext, options: InitOptions): Promise<void> {
  const { canStart, ...report } = await initProject(context, options);
  context.report(report, describeInit);
  if (!canStart) process.exitCode = 1;
}
