// Effects on commits and on Fleet's branches. None of these can move the base branch.
import type { Change } from '../lib/domain/epic/state.ts';
import type { Revision } from '../lib/domain/ids.ts';
import type { Base } from '../lib/domain/records.ts';
import { markClosed } from '../lib/root/closed-marker.ts';
import type { JobContext } from '../lib/steps/worker-context.ts';
import { removeTree } from '../lib/system/remove-tree.ts';
import type { MovedBranch } from '../lib/vcs/checkout.ts';
import type { Git } from '../lib/vcs/git.ts';
import { applyChange, mergeCommits, pathsWithMarkers, recommit, resetLockfiles } from '../lib/vcs/merge.ts';
import { newestMerged } from '../lib/vcs/merged-elsewhere.ts';
import { isLockfile, isManifest } from '../lib/workspace/setup/manifest-files.ts';

/** `since` is the last commit that the epic took from the base. A push to the pull request has none. */
type Sides = { head: string; base: string; since?: string };
/** Undefined unless someone else has moved the branch. */
type Moved = MovedBranch | undefined;

export interface Merged extends Rebased {
  /** The base no longer holds the commit that the epic took from it. */
  rewritten: boolean;
}

export interface Rebased {
  revision: Revision;
  /** Where there are any, the commit holds conflict markers. */
  conflicts: string[];
  /** Lockfiles that conflicted. They are as the new parent or the base has them, for `relock` to write again. */
  staleLockfiles: string[];
}

/** Copies a commit of the user's into the private repository. A second copy changes nothing. */
export function fetchCommit({ repository, checkout }: JobContext, commit: string): Promise<Revision> {
  return repository.fetch(checkout, commit);
}

/** Makes a copy, and changes nothing that exists. */
export async function rebaseCommit(context: JobContext, commit: string, onto: string): Promise<Rebased> {
  const [rebased] = (await stackCommits(context, [commit], onto)) as [Rebased];
  return rebased;
}

/**
 * Like `rebaseCommit`, for commits that each go on the one before. It stops after the first that jj cannot rebase, so
 * only the last result can have conflicts or stale lockfiles.
 */
export async function stackCommits(context: JobContext, commits: string[], onto: string): Promise<Rebased[]> {
  const copies = await context.repository.rebase(commits, onto);
  const next = commits[copies.length];
  const byGit = next ? [await rebaseWithGit(context, next, copies.at(-1)?.commit ?? onto)] : [];
  return [...copies.map(cleanly), ...byGit];
}

const cleanly = (revision: Revision): Rebased => ({ revision, conflicts: [], staleLockfiles: [] });

async function rebaseWithGit(context: JobContext, commit: string, onto: string): Promise<Rebased> {
  const { repository, git } = context;
  const merged = await applyChange(repository, commit, onto);
  const relocks = await mayRelock(context, `${commit}^`, commit);
  const { tree, ...paths } = await resetLockfiles(repository, merged, relocks ? onto : undefined);
  return { revision: await repository.addRef(await recommit(git, commit, tree, onto)), ...paths };
}

/** Makes a copy whose author and committer are `commits.author`. */
export async function setAuthor(context: JobContext, commit: string): Promise<Revision> {
  const message = await context.git.line('log', '-1', '--format=%B', commit);
  return commitAsAuthor(context, `${commit}^{tree}`, [`${commit}^`], message);
}

/** A compare-and-swap, which leaves a branch alone that already holds `to`. */
export async function publishBranch(context: JobContext, branch: string, from: string, to: string): Promise<Moved> {
  await context.repository.sendLfsContent(from, to);
  return context.checkout.publish(branch, from, to, context.repository.gitDir);
}

/** Only reads where a branch stands. */
export function checkBranchMoved({ checkout }: JobContext, branch: string, head: string): Promise<Moved> {
  return checkout.moved(branch, head);
}

/** Makes a new commit that nothing points at, with what the base has become `since` the epic last took it in. */
export async function mergeBase(context: JobContext, { head, base, since }: Sides, message: string): Promise<Merged> {
  const { repository, checkout, git } = context;
  const fetched = await repository.fetch(checkout, base);
  const rewritten = since !== undefined && !(await git.isAncestor(since, base));
  if (!rewritten && (await git.isAncestor(base, head)))
    return { ...cleanly(await repository.revision(head)), rewritten };
  // Merged as it stands, an amended base would get back whatever the amendment took out.
  let theirs = rewritten ? await git.commitTree(fetched.tree, [since], 'the base as rewritten') : base;
  const common = await newestMerged(git, head, theirs);
  if (common) theirs = await git.commitTree(fetched.tree, [theirs, common], 'the base with what it took in');
  const merged = await mergeCommits(repository, head, theirs);
  const relocks = await mayRelock(context, since ?? base, head);
  const { tree, ...paths } = await resetLockfiles(repository, merged, relocks ? base : undefined);
  return { revision: await commitAsAuthor(context, tree, [head, base], message), ...paths, rewritten };
}

/** The newest commit of the user's base branch, if that has only added to what the epic holds. */
export async function findNewBase({ checkout }: JobContext, { ref, commit }: Base): Promise<string | undefined> {
  const tip = await checkout.baseTip(ref);
  const isNew = tip && tip !== commit && (await checkout.git.commitOf(commit));
  return isNew && (await checkout.git.isAncestor(commit, tip)) ? tip : undefined;
}

/** Copies a commit of the user's. Undefined unless it has all of `head`. */
export async function fetchDescendant(
  context: JobContext,
  commit: string,
  head: string,
): Promise<Revision | undefined> {
  const revision = await fetchCommit(context, commit);
  return (await context.git.isAncestor(head, commit)) ? revision : undefined;
}

/** Makes a new commit on `head` that undoes `commit`. */
export async function revertCommit(
  context: JobContext,
  { commit, head, message }: { commit: string; head: string; message: string },
): Promise<Omit<Rebased, 'staleLockfiles'>> {
  const inverse = await context.git.commitTree(`${commit}^^{tree}`, [commit], message);
  const { tree, conflicts } = await applyChange(context.repository, inverse, head);
  return { revision: await commitAsAuthor(context, tree, [head], message), conflicts };
}

/** Makes a new commit like `merge`, with the tree that an agent resolved it to. */
export async function commitResolution(
  context: JobContext,
  merge: Merged,
  tree: string,
  message: string,
): Promise<Merged> {
  const parents = [`${merge.revision.commit}^1`, `${merge.revision.commit}^2`];
  const conflicts = await pathsWithMarkers(context.git, tree, merge.conflicts, parents);
  return { ...merge, revision: await commitAsAuthor(context, tree, parents, message), conflicts, staleLockfiles: [] };
}

/** Makes a new commit like `merge`, with how an earlier merge of the same base was resolved. */
export async function reuseResolution(context: JobContext, merge: Merged, earlier: string): Promise<Merged> {
  const { repository, git } = context;
  const [head = '', base = ''] = (await git.line('rev-parse', `${merge.revision.commit}^@`)).split('\n');
  const merged = await mergeCommits(repository, head, earlier);
  const relocks = await mayRelock(context, `${earlier}^1`, head);
  const { tree, ...paths } = await resetLockfiles(repository, merged, relocks ? earlier : undefined);
  const message = await git.line('log', '-1', '--format=%B', earlier);
  return { ...merge, revision: await commitAsAuthor(context, tree, [head, base], message), ...paths };
}

/** Makes one new commit of a person's work. Undefined if `head` holds it already. */
export async function squashCommits(
  { repository, checkout, git }: JobContext,
  { commit, head, baseRef, message }: { commit: string; head: string; baseRef: string; message: string },
): Promise<Change | undefined> {
  const { tree } = await repository.fetch(checkout, commit);
  if (await git.isAncestor(commit, head)) return undefined;
  // Their work is what neither branch has. Of a commit that is on the base branch, it is that commit alone.
  const own = await checkout.git.line(
    'rev-list',
    '--first-parent',
    '--ignore-missing',
    commit,
    `^${head}`,
    `^${baseRef}`,
    '--',
  );
  const oldest = own.split('\n').at(-1) || commit;
  const [merged, parent] = await Promise.all([
    git.line('merge-base', commit, head),
    git.line('rev-parse', `${oldest}^`),
  ]);
  const base = (await git.isAncestor(parent, merged)) ? merged : parent;
  const [name, email] = (await git.line('log', '-1', '--format=%an%n%ae', commit)).split('\n');
  const squashed = await git.with({ GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email }).commitTree(tree, [base], message);
  return { base, revision: await repository.addRef(squashed), files: await git.changedFiles(base, squashed) };
}

/** Deletes workspaces that nobody uses and, for a closed epic or node, its installed dependencies. */
export async function cleanUpWorkspaces({ worker, job, pool }: JobContext, closed: boolean): Promise<void> {
  await pool.shrink();
  if (!closed) return;
  await removeTree(worker.root.instance(job.instanceId, 'dependencies'));
  worker.forget(job.instanceId);
  markClosed(worker.root, job.instanceId);
}

async function commitAsAuthor(context: JobContext, ...commit: Parameters<Git['commitTree']>): Promise<Revision> {
  const [, name, email] = /^(.*) <(.*)>$/.exec(context.config.commits.author ?? '') ?? [];
  const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email };
  const git = name
    ? context.git.with({ ...author, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email })
    : context.git;
  return context.repository.addRef(await git.commitTree(...commit));
}

/** A change to a lockfile alone is not in any manifest, so relocking would lose it. */
async function mayRelock({ repository, config }: JobContext, from: string, to: string): Promise<boolean> {
  const files = await repository.changedFiles(from, to);
  return !!config.relock && files.some((path) => isManifest(path) && !isLockfile(path));
}
