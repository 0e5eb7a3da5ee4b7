import type { Envelope } from '../../lib/domain/commands.ts';
import type { EpicRecord } from '../../lib/domain/records.ts';
import { Memo } from '../../lib/memo.ts';
import type { Root } from '../../lib/root/root.ts';
import { Checkout } from '../../lib/vcs/checkout.ts';
import { wasMerged } from '../../lib/vcs/merged-elsewhere.ts';

/** The supervisor asks every few seconds, and the answer for two commits never changes. */
const answers = new Memo<boolean>(1000);

/** The command that closes an epic, if it waits for a merge that a person has already made in their own way. */
export async function outsideMerge(
  root: Root,
  { state, base, head, instanceId, settings }: EpicRecord,
): Promise<Envelope | undefined> {
  if (state !== 'awaiting_merge' || head === base.commit) return undefined;
  const checkout = new Checkout(root.settings(settings).checkout);
  const tip = checkout.exists && (await checkout.baseTip(base.ref));
  // A repository that was cloned anew lacks the head.
  if (!tip || tip === base.commit || !(await checkout.git.commitOf(head))) return undefined;
  if (!(await answers.get(`${head} ${tip}`, () => wasMerged(checkout.git, head, tip)))) return undefined;
  return { id: `merged-${head}`, instanceId, command: { type: 'merged', head, base: tip } };
}
