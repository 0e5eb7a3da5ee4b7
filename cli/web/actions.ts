// All that the page can do. Each goes the way of the command of that name. Merging is not among them.
import { z } from 'zod';
import { FleetError } from '../../lib/errors.ts';
import { LIMITS } from '../../lib/config/limits.ts';
import type { Context } from '../context.ts';
import { checkProse } from '../../lib/client/input-files.ts';
import { requireOpenEpic, restartIfTerminated } from '../../lib/client/fleet-client.ts';
import { requireTask } from '../../lib/client/lookup.ts';
import { sendMessage } from '../../lib/client/messages.ts';
import { permissionDigest } from '../../lib/client/status/cards.ts';
import { TIERS } from '../commands/mail.ts';
import { digestOf } from './overview.ts';

const text = z.string();

export const actionSchema = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('approve'), epic: text, digest: text }),
  z.strictObject({ type: z.literal('reject'), epic: text, digest: text, note: text }),
  z.strictObject({ type: z.literal('pause'), epic: text }),
  z.strictObject({ type: z.literal('resume'), epic: text, fix: z.boolean().optional() }),
  z.strictObject({ type: z.literal('task_ready'), epic: text, task: text }),
  z.strictObject({ type: z.literal('task_allow'), epic: text, task: text, digest: text }),
  z.strictObject({ type: z.literal('task_deny'), epic: text, task: text, digest: text, note: text }),
  z.strictObject({ type: z.literal('inject'), node: text, text, token: text.optional() }),
]);

export type Action = z.infer<typeof actionSchema>;

/** @returns What to tell the person, if there is more to say than that it is done. A refusal is thrown. */
export async function perform(context: Context, action: Action): Promise<string | undefined> {
  if (action.type === 'inject') return TIERS[(await sendMessage(context, action.node, action.text, action.token)).tier];
  if ('note' in action) checkProse(action.note, 'note', LIMITS.messageBytes);
  if (action.type === 'resume') await restartIfTerminated(context, action.epic);

  const { line, epic } = await requireOpenEpic(context, action.epic);
  const { epic: id, digest, ...command } = { digest: undefined, ...action };
  if (digest !== undefined && 'task' in command) {
    const now = permissionDigest(requireTask(context.journal, epic, command.task));
    if (now && now !== digest) throw new FleetError(`${command.task} has a newer change than the one that you read.`);
  } else if (digest !== undefined && epic.framing && digest !== digestOf(epic.framing))
    throw new FleetError(`${id} has a newer framing than the one that you read.`);
  return (await line.command(epic, command)).note;
}
