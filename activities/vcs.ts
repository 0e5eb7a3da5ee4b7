// Effects on commits and on Fleet's branches. None of these can move the base branch.
import type { Change } from '../lib/domain/epic/state.ts';
import type { Revision } from '../lib/domain/ids.ts';
import type { Job } from '../lib/domain/job.ts';
import { markClosed } from '../lib/root/closed-marker.ts';
import type { WorkerContext } from '../lib/steps/worker-context.ts';
import { removeTree } from '../lib/system/remove-tree.ts';
import type { MovedBranch } from '../lib/vcs/checkout.ts';
import type { Git } from '../lib/vcs/git.ts';
import { applyChange, mergeCommits, pathsWithMarkers, recommit, resetLockfiles } from '../lib/vcs/merge.ts';
import { isLockfile, isManifest } from '../lib/workspace/setup/manifest-files.ts';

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

export interface VcsActivities {
  /** Copies a commit of the user's into the private repository. A second copy changes nothing. */
  fetchCommit(job: Job, commit: string): Promise<Revision>;
  /** Makes a copy, and changes nothing that exists. */
  rebaseCommit(job: Job, commit: string, onto: string): Promise<Rebased>;
  /** Makes a copy whose author and committer are `commits.author`. */
  setAuthor(job: Job, commit: string): Promise<Revision>;
  /** A compare-and-swap, which leaves a branch alone that already holds `to`. */
  publishBranch(job: Job, branch: string, from: string, to: string): Promise<MovedBranch | undefined>;
  /** Only reads where a branch stands. Undefined unless someone else has moved it away from `head`. */
  checkBranchMoved(job: Job, branch: string, head: string): Promise<MovedBranch | undefined>;
  /** Makes a new commit that nothing points at, with what the base has become `since` the epic last took it in. */
  mergeBase(job: Job, sides: { head: string; base: string; since: string }, message: string): Promise<Merged>;
  /** Makes a new commit like the merge `conflicted`, with the tree that an agent resolved it to. */
  commitResolution(job: Job, conflicted: Merged, tree: string, message: string): Promise<Merged>;
  /** Makes a new commit like `merged`, with how an earlier merge of the same base was resolved. */
  reuseResolution(job: Job, merged: Merged, earlier: string): Promise<Merged>;
  /** Makes one new commit of a person's work. Undefined if `head` holds it already. */
  squashCommits(
    job: Job,
    work: { commit: string; head: string; baseRef: string; message: string },
  ): Promise<Change | undefined>;
  /** Deletes workspaces that nobody uses and, for a closed epic or node, its installed dependencies. */
  cleanUpWorkspaces(job: Job, closed: boolean): Promise<void>;
}

export function vcsActivities(worker: WorkerContext): VcsActivities {
  function asAuthor(job: Job, git: Git): Git {
    const [, name, email] = /^(.*) <(.*)>$/.exec(worker.settings(job).config.commits.author ?? '') ?? [];
    const identity = {
      GIT_AUTHOR_NAME: name,
      GIT_AUTHOR_EMAIL: email,
      GIT_COMMITTER_NAME: name,
      GIT_COMMITTER_EMAIL: email,
    };
    return name ? git.with(identity) : git;
  }

  /** A change to a lockfile alone is not in any manifest, so relocking would lose it. */
  async function mayRelock(job: Job, from: string, to: string): Promise<boolean> {
    const files = await (await worker.resources(job)).repository.changedFiles(from, to);
    return !!worker.settings(job).config.relock && files.some((path) => isManifest(path) && !isLockfile(path));
  }

  return {
    async fetchCommit(job, commit) {
      const { repository, checkout } = await worker.resources(job);
      return repository.fetch(checkout, commit);
    },

    async rebaseCommit(job, commit, onto) {
      const { repository } = await worker.resources(job);
      const byJj = await repository.rebase(commit, onto);
      if (byJj.ok) return { revision: byJj.revision, conflicts: [], staleLockfiles: [] };

      const merged = await applyChange(repository, commit, onto);
      const relocks = await mayRelock(job, `${commit}^`, commit);
      const { tree, ...paths } = await resetLockfiles(repository, merged, relocks ? onto : undefined);
      return { revision: await repository.addRef(await recommit(repository.git, commit, tree, onto)), ...paths };
    },

    async setAuthor(job, commit) {
      const { repository } = await worker.resources(job);
      const message = await repository.git.line('log', '-1', '--format=%B', commit);
      return repository.addRef(
        await asAuthor(job, repository.git).commitTree(`${commit}^{tree}`, [`${commit}^`], message),
      );
    },

    async publishBranch(job, branch, from, to) {
      const { repository, checkout } = await worker.resources(job);
      await repository.sendLfsContent(from, to);
      return checkout.publish(branch, from, to, repository.gitDir);
    },

    async checkBranchMoved(job, branch, head) {
      return (await worker.resources(job)).checkout.moved(branch, head);
    },

    async mergeBase(job, { head, base, since }, message) {
      const { repository, checkout } = await worker.resources(job);
      const { git } = repository;
      const fetched = await repository.fetch(checkout, base);
      const rewritten = !(await git.isAncestor(since, base));
      // Merged as it stands, an amended base would get back whatever the amendment took out.
      const theirs = rewritten ? await git.commitTree(fetched.tree, [since], 'the base as rewritten') : base;
      const merged = await mergeCommits(repository, head, theirs);
      const { tree, ...paths } = await resetLockfiles(
        repository,
        merged,
        (await mayRelock(job, since, head)) ? base : undefined,
      );
      return {
        revision: await repository.addRef(await asAuthor(job, git).commitTree(tree, [head, base], message)),
        ...paths,
        rewritten,
      };
    },

    async commitResolution(job, { revision: { commit }, conflicts, rewritten }, tree, message) {
      const { repository } = await worker.resources(job);
      const { git } = repository;
      const parents = [`${commit}^1`, `${commit}^2`];
      return {
        rewritten,
        revision: await repository.addRef(await asAuthor(job, git).commitTree(tree, parents, message)),
        conflicts: await pathsWithMarkers(git, tree, conflicts, parents),
        staleLockfiles: [],
      };
    },

    async reuseResolution(job, { revision: { commit }, rewritten }, earlier) {
      const { repository } = await worker.resources(job);
      const { git } = repository;
      const [head = '', base = ''] = (await git.line('rev-parse', `${commit}^1`, `${commit}^2`)).split('\n');
      const merged = await mergeCommits(repository, head, earlier);
      const relocks = await mayRelock(job, `${earlier}^1`, head);
      const { tree, ...paths } = await resetLockfiles(repository, merged, relocks ? earlier : undefined);
      const message = await git.line('log', '-1', '--format=%B', earlier);
      const revision = await repository.addRef(await asAuthor(job, git).commitTree(tree, [head, base], message));
      return { revision, ...paths, rewritten };
    },

    async squashCommits(job, { commit, head, baseRef, message }) {
      const { repository, checkout } = await worker.resources(job);
      const { git } = repository;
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
      const squashed = await git
        .with({ GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email })
        .commitTree(tree, [base], message);
      return { base, revision: await repository.addRef(squashed), files: await git.changedFiles(base, squashed) };
    },

    async cleanUpWorkspaces(job, closed) {
      await (await worker.resources(job)).pool.shrink();
      if (!closed) return;
      await removeTree(worker.root.instance(job.instanceId, 'dependencies'));
      worker.forget(job.instanceId);
      markClosed(worker.root, job.instanceId);
    },
  };
}
