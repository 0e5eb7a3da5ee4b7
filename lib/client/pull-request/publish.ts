// Pushes an epic's branch, and opens or updates its pull request. It runs as the user, with their logins.
import { epicBranch, refName } from '../../domain/ids.ts';
import type { EpicRecord } from '../../domain/records.ts';
import { FleetError } from '../../errors.ts';
import type { ForgeRepository } from '../../forges/forge.ts';
import { openForge } from '../../forges/registry.ts';
import type { Root } from '../../root/root.ts';
import { shellWord } from '../../text/shell-quote.ts';
import type { Checkout } from '../../vcs/checkout.ts';
import { pushLfsContent } from '../../vcs/lfs.ts';
import { privateGit } from '../../vcs/repository.ts';
import { UserCommits } from '../../vcs/user-commits.ts';
import { checkoutOf } from '../read-base.ts';
import type { ClientContext } from '../context.ts';
import { adoptBranch, requireAcceptedFlags, requireBranchAtHead } from '../epic-branch.ts';
import { requireEpic } from '../lookup.ts';
import { summarize } from '../merge-summary.ts';
import { type EpicView, viewEpic } from '../status/epic-view.ts';
import { describePullRequest, withFleetSection } from './description.ts';

export interface PublishOptions {
  remote?: string;
  draft?: boolean;
}

export interface PublishResult {
  epic: string;
  url: string;
  created: boolean;
  /** The commit that was pushed. */
  head: string;
}

const NETWORK_MS = 300_000;

export async function publishEpic(context: ClientContext, id: string, options: PublishOptions): Promise<PublishResult> {
  const { remote = 'origin', draft = false } = options;
  const { journal, root } = context;
  await adoptBranch(context, requireEpic(journal, id));
  // Read together, so that the flags and the description are those of the head that is pushed.
  const { epic, view, summary } = journal.snapshot(() => {
    const epic = requireEpic(journal, id);
    return { epic, view: viewEpic(context, epic), summary: summarize(journal, epic) };
  });
  requirePublishable(epic, draft);
  await requireBranchAtHead(root, epic);
  const checkout = checkoutOf(root, epic);
  await requireOriginalBase(checkout, epic);
  const [branch, base] = [epicBranch(id), refName(epic.base.ref)];
  const command = `fleet pr ${id}${options.remote ? ` --remote ${shellWord(remote)}` : ''}${draft ? ' --draft' : ''}`;
  await requireAcceptedFlags(context, id, summary.flags, command);
  const forge = openForge(await repositoryAt(checkout, remote));
  const notes = await readCommitBodies(root, view);

  // This comes before the push, so that nothing is published if the forge cannot be reached.
  const open = await forge.findOpen(branch);
  const user = await UserCommits.open(checkout, root.instance(epic.instanceId));
  const signed = await user.signAll(epic.head, [
    epic.base.commit,
    (await checkout.baseTip(epic.base.ref)) ?? epic.base.commit,
  ]);
  const head = signed.get(epic.head) ?? epic.head;
  await pushLfsContent(checkout.git, remote, head, NETWORK_MS);
  await push(checkout, remote, branch, head);
  if (signed.size > 0)
    context.callbacks.progress(`You sign your commits, so what was pushed is a signed copy of ${branch}.`);

  const body = withFleetSection(open?.body ?? '', describePullRequest(view, summary, notes, signed));
  const url = await (open
    ? forge.update({ url: open.url, body })
    : forge.create({ branch, base, title: epic.headline, body, draft }));
  return { epic: id, url, created: !open, head };
}

/** A push would publish the commits that the person has amended or dropped since. */
async function requireOriginalBase(checkout: Checkout, { id, base }: EpicRecord): Promise<void> {
  const tip = await checkout.baseTip(base.ref);
  if (!base.rewritten && (!tip || (await checkout.git.isAncestor(base.commit, tip)))) return;
  throw new FleetError(
    `${refName(base.ref)} was rewritten after ${id} started, and a push would publish its old commits.`,
    `Take the changes alone, and push those yourself: fleet merge ${id} --squash`,
  );
}

function requirePublishable({ id, state, reason, head, base }: EpicRecord, draft: boolean): void {
  if (state === 'merged') throw new FleetError(`${id} is merged already.`);
  if (head === base.commit && state === 'awaiting_merge')
    throw new FleetError(`${id} changed nothing, so there is nothing to push.`, `Close it: fleet merge ${id}`);
  if (head === base.commit) throw new FleetError(`Nothing of ${id} has landed yet.`, `fleet status ${id}`);
  if (base.ref === 'HEAD')
    throw new FleetError(`${id} started from a detached HEAD, so there is no branch to open a pull request against.`);
  if (state !== 'awaiting_merge' && !draft)
    throw new FleetError(
      `${id} is not finished: it is ${state}. ${reason}`,
      `Show what has landed: fleet pr ${id} --draft`,
    );
}

/** It never forces. */
async function push({ git }: Checkout, remote: string, branch: string, head: string): Promise<void> {
  const args = ['push', '--quiet', '--no-follow-tags', '--', remote, `${head}:refs/heads/${branch}`];
  const { code, stderr } = await git.run(args, { allow: [1, 128], timeout: NETWORK_MS });
  if (code !== 0)
    throw new FleetError(
      `${branch} could not be pushed to ${remote}. git says: ${stderr.trim()}`,
      `See what is there: git fetch ${shellWord(remote)} ${branch} && git log FETCH_HEAD`,
    );
}

async function repositoryAt({ git, path }: Checkout, remote: string): Promise<ForgeRepository> {
  const remotes = (await git.line('remote')).split('\n');
  if (!remotes.includes(remote))
    throw new FleetError(`${path} has no remote named ${remote}.`, 'Name one with --remote. See them: git remote -v');
  // An address can hold a password, which must stay off a command line.
  const address = (await git.line('remote', 'get-url', '--', remote)).replace(/^(https?:\/\/)[^/]*@/, '$1');
  return { path, address, hasOtherRemotes: remotes.length > 1 };
}

/** What each of an epic's commits says between its subject and its trailers: for a task's, what its worker said. */
async function readCommitBodies(root: Root, { instanceId, tasks }: EpicView): Promise<Map<string, string>> {
  const commits = tasks.flatMap(({ commit }) => commit ?? []);
  if (commits.length === 0) return new Map();
  const args = ['log', '--no-walk', '--ignore-missing', '--stdin', '-z', '--format=%H%x00%b%x00%(trailers)'];
  const { stdout } = await privateGit(root.instance(instanceId)).run(args, { input: `${commits.join('\n')}\n` });
  return new Map(
    Array.from(stdout.matchAll(/(\w+)\0([^\0]*)\0([^\0]*)\0/g), ([, commit = '', body = '', trailers = '']) => [
      commit,
      body.slice(0, body.lastIndexOf(trailers)).trim(),
    ]),
  );
}
