// The other way out for an epic: a pull request. Like `fleet merge`, it runs as the person, with their logins.
import { codeOf, FleetError } from '../../lib/errors.ts';
import { epicBranch, refName } from '../../lib/domain/ids.ts';
import type { EpicRecord } from '../../lib/domain/records.ts';
import { shellWord } from '../../lib/text/shell-quote.ts';
import { run } from '../../lib/system/run.ts';
import type { Checkout } from '../../lib/vcs/checkout.ts';
import { userEnvironment } from '../../lib/vcs/git.ts';
import { pushLfsContent } from '../../lib/vcs/lfs.ts';
import { UserCommits } from '../../lib/vcs/user-commits.ts';
import { acceptFlags } from '../accept-flags.ts';
import { checkoutOf } from '../../lib/client/base-branch.ts';
import type { Context } from '../context.ts';
import { adoptBranch, requireBranchAtHead } from '../../lib/client/epic-branch.ts';
import { requireEpic } from '../../lib/client/lookup.ts';
import { inform } from '../output.ts';
import { viewEpic } from '../../lib/client/status/epic-view.ts';
import { summarize } from '../../lib/client/merge-summary.ts';
import { describePullRequest, withFleetsPart } from '../render/pull-request.ts';
import { readCommitBodies } from '../../lib/client/history/commit-bodies.ts';

interface PullRequestOptions {
  remote?: string;
  draft?: boolean;
  acceptFlags?: boolean;
}

interface PullRequest {
  url: string;
  body: string;
  isCrossRepository: boolean;
}

const NETWORK_MS = 300_000;

export async function pr(context: Context, id: string, options: PullRequestOptions): Promise<void> {
  const { remote = 'origin', draft } = options;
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
  await acceptFlags(id, summary.flags, command, options.acceptFlags);
  const gh = await ghFor(checkout, remote);
  const notes = await readCommitBodies(
    root,
    epic.instanceId,
    view.tasks.flatMap(({ commit }) => commit ?? []),
  );

  // This comes before the push, so that nothing is published if gh cannot go on.
  const listed = await gh(['list', `--head=${branch}`, '--state=open', '--json=url,body,isCrossRepository']);
  const open = (JSON.parse(listed) as PullRequest[]).find(({ isCrossRepository }) => !isCrossRepository);
  const user = await UserCommits.open(checkout, root.instance(epic.instanceId));
  const signed = await user.signAll(epic.head, [
    epic.base.commit,
    (await checkout.baseTip(epic.base.ref)) ?? epic.base.commit,
  ]);
  const head = signed.get(epic.head) ?? epic.head;
  await pushLfsContent(checkout.git, remote, head, NETWORK_MS);
  await push(checkout, remote, branch, head);
  if (signed.size > 0) inform(`You sign your commits, so what was pushed is a signed copy of ${branch}.`);

  const body = withFleetsPart(open?.body ?? '', describePullRequest(view, summary, notes, signed));
  const request = open
    ? ['edit', open.url]
    : ['create', `--head=${branch}`, `--base=${base}`, `--title=${epic.headline}`, ...(draft ? ['--draft'] : [])];
  const url = (await gh([...request, '--body-file=-'], body)).trim();
  inform(`${open ? 'Updated the' : 'Opened a'} pull request for ${branch}.`);
  context.report({ epic: id, url, created: !open, head }, (shown) => shown.url);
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

function requirePublishable({ id, state, reason, head, base }: EpicRecord, draft: boolean | undefined): void {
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

/** `gh pr`, for the repository that the branch goes to. Among several remotes, gh by itself may pick another. */
async function ghFor(
  { git, path }: Checkout,
  remote: string,
): Promise<(args: string[], input?: string) => Promise<string>> {
  const remotes = (await git.line('remote')).split('\n');
  if (!remotes.includes(remote))
    throw new FleetError(`${path} has no remote named ${remote}.`, 'Name one with --remote. See them: git remote -v');
  // An address can hold a password, which must stay off a command line.
  const address = (await git.line('remote', 'get-url', '--', remote)).replace(/^(https?:\/\/)[^/]*@/, '$1');
  const repository = remotes.length > 1 ? [`--repo=${address}`] : [];
  const env = { ...userEnvironment(), GH_REPO: '', GH_PROMPT_DISABLED: '1', CLICOLOR_FORCE: '', GH_FORCE_TTY: '' };
  return async (args, input) => {
    const options = { cwd: path, env, input, allow: [1, 4], timeout: NETWORK_MS };
    const { code, stdout, stderr } = await run('gh', ['pr', ...args, ...repository], options).catch(
      (error: unknown) => {
        if (codeOf(error) !== 'ENOENT') throw error;
        throw new FleetError(
          "fleet pr needs GitHub's command, gh, which is not on PATH.",
          'Install it, then: gh auth login',
        );
      },
    );
    if (code !== 0)
      throw new FleetError(`gh pr ${args[0]} failed: ${stderr.trim()}`, 'Check your login: gh auth status');
    return stdout;
  };
}
