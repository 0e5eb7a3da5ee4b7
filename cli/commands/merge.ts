// The only code that moves a base branch. It runs in the person's own process, with their identity.
import { isDeepStrictEqual } from 'node:util';
import { commitMessage, signoffOf } from '../../lib/domain/attempt/commit-message.ts';
import { FleetError } from '../../lib/errors.ts';
import { epicBranch, refName, shortCommit } from '../../lib/domain/ids.ts';
import type { EpicRecord } from '../../lib/domain/records.ts';
import type { Flag } from '../../lib/domain/attempt/flags.ts';
import type { Checkout } from '../../lib/vcs/checkout.ts';
import type { Journal } from '../../lib/journal/journal.ts';
import { UserCommits } from '../../lib/vcs/user-commits.ts';
import { acceptFlags } from '../accept-flags.ts';
import { baseOf } from '../../lib/client/base-branch.ts';
import type { Context } from '../context.ts';
import { adoptBranch, requireBranchAtHead } from '../../lib/client/epic-branch.ts';
import { type FleetClient, requireOpenEpic } from '../../lib/client/fleet-client.ts';
import { requireEpic } from '../../lib/client/lookup.ts';
import { inform } from '../output.ts';
import { describeSummary, summarize, type MergeSummary } from '../../lib/client/merge-summary.ts';

interface MergeOptions {
  squash?: boolean;
  acceptFlags?: boolean;
}

export async function merge(context: Context, id: string, options: MergeOptions): Promise<void> {
  const { squash } = options;
  const { line, epic: found } = await requireOpenEpic(context, id);
  const epic = found.state === 'awaiting_merge' ? await adoptBranch(context, found) : found;
  if (epic.state !== 'awaiting_merge') {
    throw new FleetError(
      `${id} is not ready to merge: it is ${epic.state}. ${epic.reason}`,
      epic.next ?? `fleet wait ${id}`,
    );
  }
  await requireBranchAtHead(context.root, epic);
  const { flags } = summarize(context.journal, epic);
  await acceptFlags(id, flags, `fleet merge ${id}${squash ? ' --squash' : ''}`, options.acceptFlags);
  const { checkout, tip } = await baseOf(context.root, epic);
  const base = refName(epic.base.ref);
  if (tip !== epic.base.commit) inform(`${base} has moved, so the gates run on the merged tree first.`);

  const { merge: gated } = await line.command(epic, { type: 'prepare_merge', base: tip });
  if (!gated) throw new Error('the epic accepted the merge without naming a tree');
  const summary = summaryAt(context.journal, id, gated.head, flags);
  await requireBranchAtHead(context.root, { ...epic, head: gated.head });
  await checkout.git.fetch(context.root.instance(epic.instanceId, 'git'), gated.commit);
  if (gated.tree === (await checkout.git.line('rev-parse', `${tip}^{tree}`))) {
    await closeEpic(line, epic, gated.head, tip);
    return context.report(
      { epic: id, base, commit: null, ...summary },
      (shown) =>
        `${gated.head === epic.base.commit ? `${id} changed nothing` : `${shown.base} has all of ${id} already`}, so it is closed, and ${shown.base} did not move.\n\n${describeSummary(shown)}`,
    );
  }
  if (gated.rewritten && !squash) {
    throw new FleetError(
      `${base} was rewritten after ${id} started, and a merge would bring the old commits back into its history.`,
      `Take the changes alone: fleet merge ${id} --squash`,
    );
  }

  const subject = squash ? epic.headline : `Merge ${epicBranch(id)}: ${epic.headline}`;
  const message = commitMessage(
    subject,
    { 'Fleet-Epic': id, ...signoffOf(epic.policy.commits) },
    describeSummary(summary),
  );
  const user = await UserCommits.open(checkout, context.root.instance(epic.instanceId));
  const parents = squash ? [tip] : [tip, (await user.signAll(gated.head, [tip])).get(gated.head) ?? gated.head];
  const commit = await user.commit(gated.tree, parents, message);
  await moveBase(checkout, epic, tip, commit);
  await closeEpic(line, epic, gated.head, commit);
  context.report(
    { epic: id, base, commit, ...summary },
    (shown) => `Merged ${id} into ${shown.base} as ${shortCommit(commit)}.\n\n${describeSummary(shown)}`,
  );
}

/** The summary of exactly the head that was gated, which must have no flags but those that were accepted. */
function summaryAt(journal: Journal, id: string, head: string, accepted: Flag[]): MergeSummary {
  return journal.snapshot(() => {
    const epic = requireEpic(journal, id);
    const summary = summarize(journal, epic);
    if (epic.head === head && isDeepStrictEqual(summary.flags, accepted)) return summary;
    throw new FleetError(
      `${id} has changed since this command began, so nothing was merged.`,
      `Try again: fleet merge ${id}`,
    );
  });
}

/** A compare-and-swap. Where the base is checked out, git also updates the files, unless that would overwrite any work. */
async function moveBase(
  checkout: Checkout,
  { id, base: { ref } }: EpicRecord,
  from: string,
  to: string,
): Promise<void> {
  const refuse = (why: string): FleetError =>
    new FleetError(`${refName(ref)} has not moved. ${why}`, `Put that right, then: fleet merge ${id}`);
  if ((await checkout.baseTip(ref)) !== from) {
    throw new FleetError(
      `${refName(ref)} changed while the gates ran, so nothing was merged.`,
      `Try again: fleet merge ${id}`,
    );
  }
  if (await checkout.isRebasing(ref)) throw refuse('It is being rebased: finish or abort that rebase.');
  const worktree = ref === 'HEAD' ? checkout.path : (await checkout.branch(refName(ref)))?.checkedOutIn;
  const git = checkout.git.with({ GIT_REFLOG_ACTION: `fleet merge ${id}` }, worktree);
  const args = worktree
    ? [
        'merge',
        '--quiet',
        '--ff-only',
        '--no-squash',
        '--no-autostash',
        '--no-overwrite-ignore',
        '--no-verify-signatures',
        to,
      ]
    : ['update-ref', '-m', `fleet merge ${id}`, ref, to, from];
  const { code, stderr } = await git.run(args, { allow: [1, 2, 128] });
  if (code !== 0) throw refuse(`git says: ${stderr.trim()}`);
  await checkout.jj?.importBranches();
}

/** The supervisor may notice the merge first. It sends this same id, so both get one verdict. */
async function closeEpic(line: FleetClient, epic: EpicRecord, head: string, base: string): Promise<void> {
  await line.command(epic, { type: 'merged', head, base }, `merged-${head}`);
}
