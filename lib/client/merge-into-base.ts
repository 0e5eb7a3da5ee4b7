// The only code that moves a base branch. It runs in the user's own process, with their identity.
// Nothing but `fleet merge` and the page of `fleet ui` may import this file, and test/imports.test.ts checks that.
import { isDeepStrictEqual } from 'node:util';
import { commitMessage, signoffOf } from '../domain/attempt/commit-message.ts';
import type { Flag } from '../domain/attempt/flags.ts';
import { epicBranch, refName, shortCommit } from '../domain/ids.ts';
import type { EpicRecord } from '../domain/records.ts';
import { FleetError, messageOf } from '../errors.ts';
import type { Journal } from '../journal/journal.ts';
import type { Root } from '../root/root.ts';
import type { Checkout } from '../vcs/checkout.ts';
import { privateGit } from '../vcs/repository.ts';
import { UserCommits } from '../vcs/user-commits.ts';
import { baseOf } from './read-base.ts';
import type { ClientContext } from './context.ts';
import { adoptBranch, requireAcceptedFlags, requireBranchAtHead } from './epic-branch.ts';
import { requireOpenEpic } from './epic-commands.ts';
import { requireEpic } from './lookup.ts';
import { describeSummary, type MergeSummary, requireAsReviewed, type Reviewed, summarize } from './merge-summary.ts';

export interface MergeResult extends MergeSummary {
  epic: string;
  base: string;
  /** Null if the base had all of the epic already, and so did not move. */
  commit: string | null;
  changedNothing: boolean;
  /** The epic goes on with the rest. */
  partial: boolean;
}

export interface MergeOptions {
  squash?: boolean;
  partial?: boolean;
  /** If given, only this is merged. */
  reviewed?: Reviewed;
}

export async function mergeEpic(context: ClientContext, id: string, options: MergeOptions = {}): Promise<MergeResult> {
  const found = await requireOpenEpic(context, id);
  const client = await context.client();
  const epic = found.state === 'awaiting_merge' ? await adoptBranch(context, found) : found;
  const { squash, reviewed } = options;
  const { flags } = summarize(context.journal, epic);
  requireAsReviewed(epic, flags, reviewed);
  const partial = !!options.partial && epic.state !== 'awaiting_merge';
  if (epic.state !== 'awaiting_merge' && !partial) {
    throw new FleetError(
      `${id} is not ready to merge: it is ${epic.state}. ${epic.reason}`,
      epic.next ?? `fleet wait ${id}`,
    );
  }
  if (partial && !(await differsFromBase(context.root, epic))) throw nothingLanded(epic);
  // The head of a running epic may move at any moment. It stands still once it has been gated.
  if (!partial) await requireBranchAtHead(context.root, epic);
  await requireAcceptedFlags(
    context,
    id,
    flags,
    `fleet merge ${id}${partial ? ' --partial' : ''}${squash ? ' --squash' : ''}`,
  );
  const { checkout, tip } = await baseOf(context.root, epic);
  const base = refName(epic.base.ref);
  if (tip !== epic.base.commit)
    context.callbacks.progress(`${base} has moved, so the gates run on the merged tree first.`);

  const { merge: gated } = await client.command(epic, { type: 'prepare_merge', base: tip, partial });
  if (!gated) throw new Error('the epic accepted the merge without naming a tree');
  const summary = summaryAt(context.journal, id, gated.head, flags);
  requireAsReviewed({ ...epic, head: gated.head }, flags, reviewed);
  await requireBranchAtHead(context.root, { ...epic, head: gated.head });
  await checkout.git.fetch(context.root.instance(epic.instanceId, 'git'), gated.commit);
  const result = { epic: id, base, commit: null, partial, ...summary, changedNothing: gated.head === epic.base.commit };
  // The supervisor may notice the merge first. It sends this same id, so both get one verdict.
  const closeEpic = (newTip: string): Promise<unknown> =>
    client.command(epic, { type: 'merged', head: gated.head, base: newTip }, `merged-${gated.head}`);
  const goOn = (newTip: string): Promise<unknown> =>
    client.command(epic, { type: 'sync', base: newTip }).catch((error: unknown) => {
      context.callbacks.progress(`${id} could not take the new ${base} in. ${messageOf(error)}`);
    });
  const tellEpic = partial ? goOn : closeEpic;
  if (gated.tree === (await checkout.git.treeOf(tip))) {
    await tellEpic(tip);
    if (partial) throw nothingLanded(epic);
    return result;
  }
  if (gated.rewritten && !squash) {
    throw new FleetError(
      `${base} was rewritten after ${id} started, and a merge would bring the old commits back into its history.`,
      `Take the changes alone: fleet merge ${id} --squash`,
    );
  }

  const headline = partial ? `${epic.headline} (in part)` : epic.headline;
  const subject = squash ? headline : `Merge ${epicBranch(id)}: ${headline}`;
  const message = commitMessage(
    subject,
    { 'Fleet-Epic': id, ...signoffOf(epic.policy.commits) },
    describeSummary(summary),
  );
  const user = await UserCommits.open(checkout, context.root.instance(epic.instanceId));
  const parents = squash ? [tip] : [tip, (await user.signAll(gated.head, [tip])).get(gated.head) ?? gated.head];
  const commit = await user.commit(gated.tree, parents, message);
  await moveBase(checkout, epic, tip, commit);
  await tellEpic(commit);
  return { ...result, commit };
}

/** What a merge did, in a sentence or two. */
export function describeMerge({ epic: id, base, commit, partial, changedNothing }: MergeResult): string {
  const why = changedNothing ? `${id} changed nothing` : `${base} has all of ${id} already`;
  return commit
    ? `Merged ${partial ? 'what has landed of ' : ''}${id} into ${base} as ${shortCommit(commit)}.${partial ? ' It goes on with the rest.' : ''}`
    : `${why}, so it is closed, and ${base} did not move.`;
}

/** After a partial merge, the head is a merge of the base that adds nothing to it. */
const differsFromBase = async (root: Root, { instanceId, base, head }: EpicRecord): Promise<boolean> =>
  head !== base.commit && (await privateGit(root.instance(instanceId)).changedFiles(base.commit, head)).length > 0;

const nothingLanded = ({ id, base }: EpicRecord): FleetError =>
  new FleetError(`Nothing of ${id} has landed that ${refName(base.ref)} lacks.`, `fleet status ${id}`);

const outdated = (id: string, why: string): FleetError =>
  new FleetError(`${why}, so nothing was merged.`, `Try again: fleet merge ${id}`);

/** The summary of exactly the head that was gated, which must have no flags but those that were accepted. */
function summaryAt(journal: Journal, id: string, head: string, accepted: Flag[]): MergeSummary {
  return journal.snapshot(() => {
    const epic = requireEpic(journal, id);
    const summary = summarize(journal, epic);
    if (epic.head === head && isDeepStrictEqual(summary.flags, accepted)) return summary;
    throw outdated(id, `${id} has changed since this command began`);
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
  if ((await checkout.baseTip(ref)) !== from) throw outdated(id, `${refName(ref)} changed while the gates ran`);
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
