import { refName } from '../domain/ids.ts';
import type { EpicRecord } from '../domain/records.ts';
import { FleetError } from '../errors.ts';
import type { Root } from '../root/root.ts';
import { Checkout } from '../vcs/checkout.ts';

/** The repository that an epic was started in, wherever this command runs. */
export const checkoutOf = (root: Root, { settings }: EpicRecord): Checkout =>
  new Checkout(root.settings(settings).checkout);

/** Where an epic's base is now. */
export async function baseOf(root: Root, epic: EpicRecord): Promise<{ checkout: Checkout; tip: string }> {
  const { ref, commit, remote } = epic.base;
  const checkout = checkoutOf(root, epic);
  const tip = await checkout.baseTip(ref);
  if (tip && remote && !(await checkout.git.isAncestor(commit, tip))) {
    throw new FleetError(
      `${epic.id} holds commits of ${remote}/${refName(ref)} that your own ${refName(ref)} lacks.`,
      `Pull them into ${refName(ref)}, and try again.`,
    );
  }
  if (tip) return { checkout, tip };
  throw ref === 'HEAD'
    ? new FleetError(
        `${epic.id} started from a detached HEAD, and a branch is checked out now.`,
        `Go back: git switch --detach ${commit}`,
      )
    : new FleetError(
        `The base of ${epic.id}, ${refName(ref)}, is gone.`,
        `Make it again: git branch ${refName(ref)} ${commit}`,
      );
}
