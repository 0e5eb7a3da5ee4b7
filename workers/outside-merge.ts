import type { Envelope } from '../lib/core/commands.ts';
import type { Settings } from '../lib/core/policy.ts';
import type { EpicRecord } from '../lib/core/records.ts';
import { Checkout } from '../lib/host/repo/checkout.ts';
import type { Root } from '../lib/host/root.ts';

/** The command that closes an epic, if it waits for a merge that a person has already made in their own way. */
export async function outsideMerge(
  root: Root,
  { state, base, head, project, settings }: EpicRecord,
): Promise<Envelope | undefined> {
  if (state !== 'awaiting_merge' || head === base.commit) return undefined;
  const checkout = new Checkout(root.blobs.json<Settings>(settings).checkout);
  const tip = await checkout.baseTip(base.ref);
  if (!tip || tip === base.commit || !(await checkout.holds(tip, head))) return undefined;
  return { id: `merged-${head}`, project, command: { type: 'merged', head, base: tip } };
}
