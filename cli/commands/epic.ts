// Commands that are one word to an epic.
import type { Command } from '../../lib/domain/commands.ts';
import { LIMITS } from '../../lib/config/limits.ts';
import { policyOf } from '../../lib/domain/policy.ts';
import type { EpicRecord } from '../../lib/domain/records.ts';
import { baseOf, checkoutOf } from '../../lib/client/base-branch.ts';
import type { Context } from '../context.ts';
import { followAndReport, reportEpic } from '../follow.ts';
import { checkProse, readSettings } from '../../lib/client/input-files.ts';
import { requireOpenEpic, restartIfTerminated } from '../../lib/client/fleet-client.ts';
import { requireEpic } from '../../lib/client/lookup.ts';
import { inform } from '../output.ts';

export async function wait(context: Context, id: string): Promise<void> {
  const known = context.isUsed ? await (await context.client()).epic(id) : requireEpic(context.journal, id);
  await followAndReport(context, known);
}

export const approve = (context: Context, id: string): Promise<void> => order(context, id, () => ({ type: 'approve' }));
export const pause = (context: Context, id: string): Promise<void> => order(context, id, () => ({ type: 'pause' }));
export const cancel = (context: Context, id: string): Promise<void> => order(context, id, () => ({ type: 'cancel' }));

export function reject(context: Context, id: string, { note }: { note: string }): Promise<void> {
  checkProse(note, 'note', LIMITS.messageBytes);
  return order(context, id, () => ({ type: 'reject', note }));
}

export async function resume(
  context: Context,
  id: string,
  { fix, reload, budget }: { fix?: boolean; reload?: boolean; budget?: number },
): Promise<void> {
  await restartIfTerminated(context, id);
  return order(context, id, async (epic) => {
    if (!reload) return { type: 'resume', fix, budget };
    const { root } = context;
    const settings = await readSettings(checkoutOf(root, epic).requirePath());
    return {
      type: 'resume',
      fix,
      budget,
      reload: { settings: await root.storeSettings(settings), policy: policyOf(settings.config) },
    };
  });
}

export function sync(context: Context, id: string, { allow }: { allow?: boolean }): Promise<void> {
  return order(context, id, async (epic) => ({ type: 'sync', base: (await baseOf(context.root, epic)).tip, allow }));
}

async function order(
  context: Context,
  id: string,
  commandFor: (epic: EpicRecord) => Command | Promise<Command>,
): Promise<void> {
  const { line, epic } = await requireOpenEpic(context, id);
  inform((await line.command(epic, await commandFor(epic))).note);
  reportEpic(context, await line.epic(id));
}
