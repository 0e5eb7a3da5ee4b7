// All that the page can do. Each calls the same function as the command of that name. Merging is not among them.
import { z } from 'zod';
import type { ClientContext } from '../../lib/client/context.ts';
import { commandEpic } from '../../lib/client/epic-commands.ts';
import { sendMessage, TIERS } from '../../lib/client/messages.ts';
import { commandTask } from '../../lib/client/task-commands.ts';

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

/** @returns A note for the user, if there is more to say than that it is done. A refusal is thrown. */
export async function perform(context: ClientContext, action: Action): Promise<string | undefined> {
  if (action.type === 'inject') return TIERS[(await sendMessage(context, action.node, action.text, action.token)).tier];
  if ('task' in action) return (await commandTask(context, action.epic, action)).note;
  return (await commandEpic(context, action.epic, action)).note;
}
