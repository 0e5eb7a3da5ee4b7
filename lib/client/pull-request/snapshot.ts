// Pushes one state of an epic and describes it. Both `fleet pr` and the workflow that follows a pull request do this.
import type { Published } from '../../domain/epic/following.ts';
import { epicBranch, refName } from '../../domain/ids.ts';
import type { EpicRecord } from '../../domain/records.ts';
import { FleetError } from '../../errors.ts';
import type { Forge, PullRequest } from '../../forges/forge.ts';
import type { Journal } from '../../journal/journal.ts';
import type { Remote } from '../../pull-request/remote.ts';
import type { Root } from '../../root/root.ts';
import type { Checkout } from '../../vcs/checkout.ts';
import { privateGit } from '../../vcs/repository.ts';
import { requireEpic } from '../lookup.ts';
import { type MergeSummary, summarize } from '../merge-summary.ts';
import { type EpicView, viewEpic } from '../status/epic-view.ts';
import { describePullRequest, withFleetSection } from './description.ts';

export interface BranchSnapshot {
  epic: EpicRecord;
  view: EpicView;
  summary: MergeSummary;
}

interface Destination {
  remote: Remote;
  forge: Forge;
  open?: PullRequest;
  /** Where the branch is on the remote. */
  tip?: string;
  draft: boolean;
}

/** Read together, so that the flags and the description are those of the head that is pushed. */
export function readSnapshot(context: { root: Root; journal: Journal }, id: string): BranchSnapshot {
  const { journal } = context;
  return journal.snapshot(() => {
    // What is only proposed is no part of the branch.
    const epic = { ...requireEpic(journal, id), amendment: undefined };
    return { epic, view: viewEpic(context, epic), summary: summarize(journal, epic) };
  });
}

/** @returns With the commit that was pushed, which is a signed copy of the head if the person signs. */
export async function publishSnapshot(
  root: Root,
  { epic, view, summary }: BranchSnapshot,
  { remote, forge, open, tip, draft }: Destination,
): Promise<{ published: Published; pushed: string }> {
  const { id, head, base } = epic;
  await requireOriginalBase(remote.checkout, epic);
  const notes = await readCommitBodies(root, view);
  const known = [base.commit, await remote.checkout.baseTip(base.ref), tip].flatMap((commit) => commit ?? []);
  const signed = await remote.push(id, head, known);

  const body = withFleetSection(open?.body ?? '', describePullRequest(view, summary, notes, signed));
  if (open) await forge.describe(open.number, body);
  const { number, url } =
    open ??
    (await forge.create({ branch: epicBranch(id), base: refName(base.ref), title: epic.headline, body, draft }));
  const published = { number, url, head, isFinished: epic.state === 'awaiting_merge' };
  return { published, pushed: signed.get(head) ?? head };
}

/** A push would publish the commits that the person has amended or dropped since. */
export async function requireOriginalBase(checkout: Checkout, { id, base }: EpicRecord): Promise<void> {
  const tip = base.remote ? undefined : await checkout.baseTip(base.ref);
  if (!base.rewritten && (!tip || (await checkout.git.isAncestor(base.commit, tip)))) return;
  throw new FleetError(
    `${refName(base.ref)} was rewritten after ${id} started, and a push would publish its old commits.`,
    `Take the changes alone, and push those yourself: fleet merge ${id} --squash`,
  );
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
