// Starting a goal, as `fleet run` does in the folder where `fleet ui` runs.
import * as z from 'zod';
import type { ClientContext } from '../../lib/client/context.ts';
import { readSettings } from '../../lib/client/input-files.ts';
import { findEpic } from '../../lib/client/lookup.ts';
import { readRunRequest, startEpic } from '../../lib/client/start-epic.ts';
import { refName } from '../../lib/domain/ids.ts';
import { Checkout } from '../../lib/vcs/checkout.ts';

export const startSchema = z.strictObject({
  type: z.literal('start'),
  goal: z.string(),
  name: z.string().optional(),
  redBase: z.boolean().optional(),
});

/** Where a goal would start. */
export interface StartingPoint {
  checkout: string;
  base: string;
}

export async function readStartingPoint(): Promise<StartingPoint> {
  const { checkout, config } = await readSettings();
  return { checkout, base: refName((await new Checkout(checkout).base(config.base)).ref) };
}

export async function startGoal(
  context: ClientContext,
  { goal, name, redBase }: z.infer<typeof startSchema>,
): Promise<{ epic: string; note: string }> {
  const request = await readRunRequest(context, goal, { name });
  const earlier = findEpic(context.journal, request.name);
  const { id, instanceId } = await startEpic(context, request, { redBase });
  const wasOpen = instanceId === earlier?.instanceId;
  return { epic: id, note: wasOpen ? `${id} was open already, with this goal.` : `${id} has started.` };
}
