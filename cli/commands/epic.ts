import type { Command } from 'commander';
import { commandEpic, currentEpic, type EpicRequest } from '../../lib/client/epic-commands.ts';
import { followEpic } from '../../lib/client/follow.ts';
import { viewEpic } from '../../lib/client/status/epic-view.ts';
import type { EpicRecord } from '../../lib/domain/records.ts';
import type { CliContext } from '../context.ts';
import { inform } from '../output.ts';
import { describeEpic } from '../render/epic.ts';

export async function wait(context: CliContext, id: string): Promise<void> {
  await followAndReport(context, await currentEpic(context, id));
}

/** Runs approve, reject, pause, resume, cancel and sync. The command's name is the type of its request. */
export async function steer(context: CliContext, id: string, options: object, command: Command): Promise<void> {
  inform((await commandEpic(context, id, { ...options, type: command.name() } as EpicRequest)).note);
  reportEpic(context, await currentEpic(context, id));
}

export async function amend(
  context: CliContext,
  id: string,
  text: string | undefined,
  { detach }: { detach?: boolean },
): Promise<void> {
  await commandEpic(context, id, text === undefined ? { type: 'amend_withdraw' } : { type: 'amend', text });
  const epic = await currentEpic(context, id);
  if (detach || text === undefined) reportEpic(context, epic);
  else await followAndReport(context, epic);
}

/** Follows an epic until it needs the user or ends, reports it, and sets the exit code. */
export async function followAndReport(context: CliContext, epic: EpicRecord): Promise<void> {
  const last = await followEpic(context, epic);
  reportEpic(context, last);
  if (last.state === 'failed' || last.state === 'cancelled') process.exitCode = 1;
}

export function reportEpic(context: CliContext, epic: EpicRecord): void {
  context.report(viewEpic(context, epic), describeEpic);
}
