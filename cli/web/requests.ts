// A request to act, as the page posts it.
import * as z from 'zod';
import type { ClientContext } from '../../lib/client/context.ts';
import { DeferredError, withHint } from '../../lib/errors.ts';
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
  /** It is carried out once the epic is resumed. */
  isDeferred?: boolean;
}

/** A refusal is thrown. */
export async function carryOut(context: ClientContext, action: PageAction): Promise<ActionReply> {
  if (action.type === 'start') return startGoal(context, action);
  if (action.type === 'seen') return markSeen(context.root, action).then(() => ({}));
  try {
    return { note: await perform(context, action) };
  } catch (error) {
    // Of a merge or a push, only a first step would be left in the queue.
    if (!(error instanceof DeferredError) || action.type === 'merge' || action.type === 'pr') throw error;
    return { isDeferred: true, note: withHint(error) };
  }
}
