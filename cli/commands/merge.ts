// The only code that moves a base branch. It runs in the person's own process, with their identity.
import { commitMessage } from '../../lib/core/commit-message.ts';
import { FleetError, messageOf } from '../../lib/core/errors.ts';
import { epicBranch, refName, shortCommit } from '../../lib/core/ids.ts';
import type { EpicRecord } from '../../lib/core/records.ts';
import type { Checkout } from '../../lib/host/repo/checkout.ts';
import { baseOf } from '../base.ts';
import type { Context } from '../context.ts';
import { type Line, reachEpic } from '../line.ts';
import { inform } from '../output.ts';
import { describeSummary, summarize } from '../summary.ts';

/** A person at a terminal may have a passphrase to type. Without one, a signer that prompts would wait for good. */
const SIGNING_MS = process.stdin.isTTY ? 120_000 : 20_000;

export async function merge(context: Context, id: string, { squash }: { squash?: boolean }): Promise<void> {
  const { line, epic } = await reachEpic(context, id);
  if (epic.state !== 'awaiting_merge') {
    throw new FleetError(
      `${id} is not ready to merge: it is ${epic.state}. ${epic.reason}`,
      epic.next ?? `fleet wait ${id}`,
    );
  }
  const { checkout, tip } = await baseOf(context.root, epic);
  const base = refName(epic.base.ref);
  if (tip !== epic.base.commit) inform(`${base} has moved, so the gates run on the merged tree first.`);

  const { merge: gated } = await line.tell(epic, { type: 'prepare_merge', base: tip });
  if (!gated) throw new Error('the epic accepted the merge without naming a tree');
  const summary = summarize(context.journal, epic);
  await checkout.git.fetch(context.root.project(epic.project, 'git'), gated.commit);
  if (gated.tree === (await checkout.git.line('rev-parse', `${tip}^{tree}`))) {
    await closeEpic(line, epic, gated.head, tip);
    return context.report(
      { epic: id, base, commit: null, ...summary },
      () => `${base} has all of ${id} already, so it did not move.`,
    );
  }
  if (gated.rewritten && !squash) {
    throw new FleetError(
      `${base} was rewritten after ${id} started, and a merge would bring the old commits back into its history.`,
      `Take the changes alone: fleet merge ${id} --squash`,
    );
  }

  const subject = squash ? epic.headline : `Merge ${epicBranch(id)}: ${epic.headline}`;
  const message = commitMessage(subject, { 'Fleet-Epic': id }, describeSummary(summary));
  const commit = await commitAsUser(checkout, gated.tree, squash ? [tip] : [tip, gated.head], message);
  await moveBase(checkout, epic, tip, commit);
  await closeEpic(line, epic, gated.head, commit);
  context.report(
    { epic: id, base, commit, ...summary },
    (shown) => `Merged ${id} into ${shown.base} as ${shortCommit(commit)}.\n\n${describeSummary(shown)}`,
  );
}

async function commitAsUser(checkout: Checkout, tree: string, parents: string[], message: string): Promise<string> {
  const git = checkout.git.with((await checkout.jj?.identity()) ?? {});
  const signs = (await git.maybe('config', '--type=bool', 'commit.gpgSign')) === 'true';
  const args = ['commit-tree', ...(signs ? ['-S'] : []), ...parents.flatMap((parent) => ['-p', parent]), tree];
  const { stdout } = await git.run(args, { input: message, timeout: SIGNING_MS }).catch((error: unknown) => {
    const hint = signs
      ? 'Unlock your signing key, and merge again.'
      : 'Check your git identity: git var GIT_COMMITTER_IDENT';
    throw new FleetError(`git could not make the commit, and nothing has moved. ${messageOf(error)}`, hint);
  });
  return stdout.trim();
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
async function closeEpic(line: Line, epic: EpicRecord, head: string, base: string): Promise<void> {
  await line.tell(epic, { type: 'merged', head, base }, `merged-${head}`);
}
