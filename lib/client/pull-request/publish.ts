// `fleet pr`: pushes an epic's branch, opens or updates its pull request, and has the epic follow that.
import type { Flag } from '../../domain/attempt/flags.ts';
import { type FollowRequest, joinFlags, unacceptedFlags } from '../../domain/epic/following.ts';
import { epicBranch } from '../../domain/ids.ts';
import { type EpicRecord, isClosed } from '../../domain/records.ts';
import { FleetError } from '../../errors.ts';
import { Remote } from '../../pull-request/remote.ts';
import { shellWord } from '../../text/shell-quote.ts';
import type { ClientContext } from '../context.ts';
import { adoptBranch, adoptPush, requireAcceptedFlags, requireBranchAtHead } from '../epic-branch.ts';
import { requireOpenEpic } from '../epic-commands.ts';
import { requireEpic } from '../lookup.ts';
import { type MergeSummary, requireAsReviewed, type Reviewed, summarize } from '../merge-summary.ts';
import { checkoutOf } from '../read-base.ts';
import { type BranchSnapshot, publishSnapshot, readSnapshot, requireOriginalBase } from './snapshot.ts';

export interface PublishOptions {
  remote?: string;
  draft?: boolean;
  /** Unset, an epic that follows its pull request goes on with that. */
  follow?: boolean;
  /** In seconds. */
  interval?: number;
  /** If given, only this is pushed. */
  reviewed?: Reviewed;
}

export interface PublishResult {
  epic: string;
  /** Null if Fleet is to open it later. */
  url: string | null;
  created: boolean;
  /** The commit that was pushed. */
  head: string | null;
  followed: boolean;
}

const INTERVAL_MS = 60_000;

export async function publishEpic(context: ClientContext, id: string, options: PublishOptions): Promise<PublishResult> {
  const { journal, root } = context;
  const found = options.follow ? await requireOpenEpic(context, id) : requireEpic(journal, id);
  const before = isClosed(found.state) ? undefined : found.following;
  const {
    remote: name = before?.remote ?? 'origin',
    draft = before?.draft ?? false,
    follow: followed = !!before,
  } = options;
  const intervalMs = options.interval ? options.interval * 1000 : (before?.intervalMs ?? INTERVAL_MS);
  const follow = async (more: Pick<FollowRequest, 'acceptedFlags' | 'published'>): Promise<unknown> =>
    (await context.client()).command(found, { type: 'follow', remote: name, draft, intervalMs, ...more });

  const adopted = await adoptBranch(context, found);
  const hasLanded = adopted.head !== adopted.base.commit;
  requireBaseBranch(adopted);
  if (!followed || adopted.state === 'awaiting_merge') requirePublishable(adopted, draft);
  await requireBranchAtHead(root, adopted);
  const checkout = checkoutOf(root, adopted);
  await requireOriginalBase(checkout, adopted);
  let acceptedFlags: Flag[] = [];
  const accept = async (epic: EpicRecord, { flags }: MergeSummary): Promise<void> => {
    requireAsReviewed(epic, flags, options.reviewed);
    if (unacceptedFlags(flags, acceptedFlags).length > 0)
      await requireAcceptedFlags(context, id, flags, commandLine(id, options));
    acceptedFlags = flags;
  };
  await accept(adopted, summarize(journal, adopted));
  const remote = new Remote(name, {
    checkout: checkout.path,
    epicFolder: root.instance(found.instanceId),
    env: process.env,
  });
  const forge = await remote.forge();
  // This comes before the push, so that nothing is published if the forge cannot be reached.
  const open = await forge.findOpen(epicBranch(id));
  if (!hasLanded || !(open || draft || adopted.state === 'awaiting_merge')) {
    await follow({ acceptedFlags });
    return { epic: id, url: null, created: false, head: null, followed };
  }

  const { tip, hasNewCommits } = await remote.branch(id, adopted.head, adopted.base);
  if (tip && hasNewCommits) await adoptPush(context, adopted, { base: tip, isPush: true, remote: name });
  const now = readSnapshot(context, id);
  if (!followed) requirePublishable(now.epic, draft);
  await requireBranchAtHead(root, now.epic);
  const snapshot = await withAllFlags(context, now);
  await accept(snapshot.epic, snapshot.summary);
  const { published, pushed } = await publishSnapshot(root, snapshot, { remote, forge, open, tip, draft });
  if (pushed !== published.head)
    context.callbacks.progress(`You sign your commits, so what was pushed is a signed copy of ${epicBranch(id)}.`);
  if (followed) await follow({ acceptedFlags, published });
  return { epic: id, url: published.url, created: !open, head: pushed, followed };
}

/** A head that has not been through the epic gate may lack a flag that only several tasks together cause. */
async function withAllFlags(context: ClientContext, snapshot: BranchSnapshot): Promise<BranchSnapshot> {
  const { epic, view, summary } = snapshot;
  const landed = view.tasks.filter(({ commit }) => commit);
  if (epic.state === 'awaiting_merge' || isClosed(epic.state) || landed.length < 2) return snapshot;
  context.callbacks.progress(`${epic.id} is not signed off, so Fleet first looks for flags on its head.`);
  await (await context.client()).command(epic, { type: 'prepare_push', base: epic.base.commit, head: epic.head });
  const flags = joinFlags(summary.flags, readSnapshot(context, epic.id).summary.flags);
  return { ...snapshot, summary: { ...summary, flags } };
}

export async function stopFollowing(context: ClientContext, id: string): Promise<void> {
  const epic = await requireOpenEpic(context, id);
  if (!epic.following) throw new FleetError(`${id} follows no pull request.`);
  await (await context.client()).command(epic, { type: 'unfollow' });
}

function commandLine(id: string, { remote, draft, follow, interval }: PublishOptions): string {
  const flags = [remote && `--remote ${shellWord(remote)}`, draft && '--draft', follow && '--follow'];
  return ['fleet pr', id, ...flags, interval && `--interval ${interval}`].filter(Boolean).join(' ');
}

function requireBaseBranch({ id, base }: EpicRecord): void {
  if (base.ref === 'HEAD')
    throw new FleetError(`${id} started from a detached HEAD, so there is no branch to open a pull request against.`);
}

function requirePublishable({ id, state, reason, head, base }: EpicRecord, draft: boolean): void {
  if (state === 'merged') throw new FleetError(`${id} is merged already.`);
  if (head === base.commit && state === 'awaiting_merge')
    throw new FleetError(`${id} changed nothing, so there is nothing to push.`, `Close it: fleet merge ${id}`);
  if (head === base.commit) throw new FleetError(`Nothing of ${id} has landed yet.`, `fleet status ${id}`);
  if (state !== 'awaiting_merge' && !draft)
    throw new FleetError(
      `${id} is not finished: it is ${state}. ${reason}`,
      `Show what has landed: fleet pr ${id} --draft`,
    );
}
