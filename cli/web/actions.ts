// What the page can do to an epic, a task or a node. Each calls the same function as the command of that name.
import * as z from 'zod';
import type { ClientContext } from '../../lib/client/context.ts';
import { commandEpic } from '../../lib/client/epic-commands.ts';
import { commentOnLine } from '../../lib/client/line-comment.ts';
import { describeMerge, mergeEpic } from '../../lib/client/merge-into-base.ts';
import { sendMessage, TIERS } from '../../lib/client/messages.ts';
import { publishEpic, type PublishResult, stopFollowing } from '../../lib/client/pull-request/publish.ts';
import { commandTask } from '../../lib/client/task-commands.ts';
import { runOperation } from './operations.ts';

const text = z.string();
const flag = z.boolean().optional();

/** Nothing leaves an epic unless the request names the head and the flags that the person read. */
const leaving = { epic: text, reviewed: z.strictObject({ head: text, flags: text }), acceptFlags: z.boolean() };

const fields = z
  .strictObject({ title: text, spec: text, needs: z.array(text), scope: z.array(text), check: text, mode: text })
  .partial();

const place = z.strictObject({ head: text, path: text, line: z.int().min(1), code: z.array(text).min(1) });

export const actionSchema = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('approve'), epic: text, digest: text, reviewPlan: flag }),
  z.strictObject({ type: z.literal('reject'), epic: text, digest: text, note: text }),
  z.strictObject({ type: z.literal('pause'), epic: text }),
  z.strictObject({ type: z.literal('resume'), epic: text, fix: flag, reload: flag }),
  z.strictObject({ type: z.literal('amend'), epic: text, text }),
  z.strictObject({ type: z.literal('amend_withdraw'), epic: text, digest: text }),
  z.strictObject({ type: z.literal('cancel'), epic: text }),
  z.strictObject({ type: z.literal('sync'), epic: text }),
  z.strictObject({ type: z.literal('merge'), ...leaving, squash: flag, partial: flag }),
  z.strictObject({ type: z.literal('pr'), ...leaving, draft: flag, follow: flag }),
  z.strictObject({ type: z.literal('unfollow'), epic: text }),
  z.strictObject({ type: z.literal('comment'), epic: text, place, text }),
  z.strictObject({ type: z.literal('task_add'), epic: text, task: text, fields }),
  z.strictObject({ type: z.literal('task_edit'), epic: text, task: text, digest: text, fields }),
  z.strictObject({ type: z.literal('task_ready'), epic: text, task: text }),
  z.strictObject({ type: z.literal('task_drop'), epic: text, task: text, digest: text, cascade: flag }),
  z.strictObject({ type: z.literal('task_revert'), epic: text, task: text }),
  z.strictObject({ type: z.literal('task_allow'), epic: text, task: text, digest: text }),
  z.strictObject({ type: z.literal('task_deny'), epic: text, task: text, digest: text, note: text }),
  z.strictObject({ type: z.literal('inject'), node: text, text, token: text.optional() }),
]);

export type Action = z.infer<typeof actionSchema>;

/** @returns A note for the user, if there is more to say than that it is done. A refusal is thrown. */
export async function perform(context: ClientContext, action: Action): Promise<string | undefined> {
  if (action.type === 'inject') return TIERS[(await sendMessage(context, action.node, action.text, action.token)).tier];
  const { epic } = action;
  switch (action.type) {
    case 'merge':
      return runOperation(context, action, 'Gating and merging', (own) =>
        mergeEpic(own, epic, action).then(describeMerge),
      );
    case 'pr':
      return runOperation(context, action, 'Pushing', (own) => publishEpic(own, epic, action).then(describePush));
    case 'sync':
      return runOperation(context, action, 'Taking in the base', async (own) => {
        const { note } = await commandEpic(own, epic, action);
        return note ?? `${epic} holds all of its base now.`;
      });
    case 'task_revert':
      return runOperation(context, action, `Reverting ${action.task}`, async (own) => {
        const { note = '' } = await commandTask(own, epic, action);
        return `${action.task} is reverted. ${note}`.trim();
      });
    case 'unfollow':
      return void (await stopFollowing(context, epic));
    case 'comment':
      return `The task ${await commentOnLine(context, epic, action.place, action.text)} is open to fix that.`;
    default:
      return (await ('task' in action ? commandTask(context, epic, action) : commandEpic(context, epic, action))).note;
  }
}

function describePush({ epic, url, created, followed }: PublishResult): string {
  if (!url) return `Fleet will open a pull request for ${epic}, and follow it.`;
  return `${created ? 'Opened' : 'Updated'} ${url}${followed ? '\nFleet follows it until it is merged or closed.' : ''}`;
}
