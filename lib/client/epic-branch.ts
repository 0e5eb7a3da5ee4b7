// What must hold before an epic's branch is merged or pushed. The user may have moved it in their repository.
import type { Flag } from '../domain/attempt/flags.ts';
import type { Incoming } from '../domain/commands.ts';
import { epicBranch, shortCommit } from '../domain/ids.ts';
import { type EpicRecord, isClosed } from '../domain/records.ts';
import { FleetError } from '../errors.ts';
import type { Root } from '../root/root.ts';
import { plural } from '../text/format.ts';
import { checkoutOf } from './read-base.ts';
import type { ClientContext } from './context.ts';
import { followEpic } from './follow.ts';

/** Has the epic gate and adopt any commits that a person has added to its branch. @returns The epic after that. */
export async function adoptBranch(context: ClientContext, epic: EpicRecord): Promise<EpicRecord> {
  const branch = epicBranch(epic.id);
  const moved = isClosed(epic.state) ? undefined : await checkoutOf(context.root, epic).moved(branch, epic.head);
  if (!moved?.ahead) return epic;
  context.callbacks.progress(`${branch} has new commits, so the gates run on them first.`);
  const client = await context.client();
  // The barrier looks at the branch before it serves any request, and this one asks for nothing more.
  await client.command(epic, { type: 'sync', base: epic.base.commit });
  const adopted = await client.epic(epic.id);
  const latest = epic.state === 'awaiting_merge' ? await followEpic(context, adopted) : adopted;
  if (latest.head === moved.tip || epic.state !== 'awaiting_merge') return latest;
  throw new FleetError(
    `Agents have added fix-ups on top of your commits, and you have not seen those.`,
    `Read them, then run this again: git log -p ${shortCommit(moved.tip)}..${branch}`,
  );
}

/** Has the epic take in what somebody pushed to its pull request. A finished epic is then signed off again. */
export async function adoptPush(context: ClientContext, epic: EpicRecord, push: Incoming): Promise<void> {
  const what = `${epicBranch(epic.id)} has new commits on ${push.remote}`;
  if (isClosed(epic.state))
    throw new FleetError(`${what}, and ${epic.id} is ${epic.state}.`, `See them: git log ${epic.head}..${push.base}`);
  context.callbacks.progress(`${what}, so the gates run on them first.`);
  const client = await context.client();
  await client.command(epic, { type: 'sync', ...push });
  const adopted = await client.epic(epic.id);
  if (epic.state === 'awaiting_merge') await followEpic(context, adopted);
}

/** Refuses unless the branch shows the head that is about to be merged or pushed. */
export async function requireBranchAtHead(root: Root, epic: EpicRecord): Promise<void> {
  const { id, instanceId, head, base } = epic;
  const branch = epicBranch(id);
  const checkout = checkoutOf(root, epic);
  const tip = (await checkout.branch(branch))?.tip;
  if (tip === head || (tip === undefined && head === base.commit)) return;
  // git may have collected the head since the branch left it.
  await checkout.git.fetch(root.instance(instanceId, 'git'), head);
  if (tip === undefined)
    throw new FleetError(`The branch ${branch} is gone.`, `Make it again: git branch ${branch} ${head}`);
  if (!isClosed(epic.state) && (await checkout.git.isAncestor(head, tip)))
    throw new FleetError(`${branch} has got new commits since this command began.`, 'Run it again.');
  const keep = (await checkout.git.isAncestor(tip, head)) ? '' : `git branch mine ${tip} && `;
  throw new FleetError(
    `${branch} is at ${shortCommit(tip)}, but what passed the gates is ${shortCommit(head)}.`,
    `Put it back: ${keep}git branch -f ${branch} ${head}\nTo take a commit out, then use git revert on the branch.`,
  );
}

/**
 * No flagged change leaves an epic until the user has accepted it.
 * @param command The command line that is running, without `--accept-flags`.
 */
export async function requireAcceptedFlags(
  context: ClientContext,
  id: string,
  flags: Flag[],
  command: string,
): Promise<void> {
  if (flags.length === 0 || (await context.callbacks.confirmFlags?.(id, flags))) return;
  throw new FleetError(
    `${id} has ${plural(flags.length, 'flag')} that you have not accepted, so nothing has moved.`,
    `Read a task's change with fleet diff ${id} TASK. To accept: ${command} --accept-flags`,
  );
}
