// A request to act, as the page posts it.
import { z } from 'zod';
import type { ClientContext } from '../../lib/client/context.ts';
import { actionSchema, perform } from './actions.ts';
import { markSeen, seenSchema } from './seen.ts';
import { startGoal, startSchema } from './start.ts';

export const requestSchema = z.strictObject({
  id: z.uuid(),
  action: z.discriminatedUnion('type', [actionSchema, startSchema, seenSchema]),
});

export type PageAction = z.infer<typeof requestSchema>['action'];

export interface ActionReply {
  /** More to say than that it is done. */
  note?: string;
  /** The epic that a goal has started. */
  epic?: string;
}

/** A refusal is thrown. */
export async function carryOut(context: ClientContext, action: PageAction): Promise<ActionReply> {
  if (action.type === 'start') return startGoal(context, action);
  if (action.type === 'seen') return markSeen(context.root, action).then(() => ({}));
  return { note: await perform(context, action) };
}
