// A request to act, as the page posts it.
import { z } from 'zod';
import type { ClientContext } from '../../lib/client/context.ts';
import { actionSchema, perform } from './actions.ts';

export const requestSchema = z.strictObject({ id: z.uuid(), action: actionSchema });

export type PageAction = z.infer<typeof requestSchema>['action'];

export interface ActionReply {
  /** More to say than that it is done. */
  note?: string;
}

/** A refusal is thrown. */
export async function carryOut(context: ClientContext, action: PageAction): Promise<ActionReply> {
  return { note: await perform(context, action) };
}
