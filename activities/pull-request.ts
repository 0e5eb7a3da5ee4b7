// Effects on a followed pull request. They run as the user, outside any sandbox, and each is safe to repeat.
import { publishSnapshot, readSnapshot } from '../lib/client/pull-request/snapshot.ts';
import type { Flag } from '../lib/domain/attempt/flags.ts';
import { type Feedback, joinFlags, type Published, unacceptedFlags } from '../lib/domain/epic/following.ts';
import type { Fault } from '../lib/domain/epic/state.ts';
import { epicBranch } from '../lib/domain/ids.ts';
import type { Base } from '../lib/domain/records.ts';
import { FleetError, hintOf, messageOf } from '../lib/errors.ts';
import { type PullRequest, RateLimited } from '../lib/forges/forge.ts';
import { Journal } from '../lib/journal/journal.ts';
import { readComments, readJobs } from '../lib/pull-request/feedback.ts';
import { Remote } from '../lib/pull-request/remote.ts';
import { type Outcome, postReplies } from '../lib/pull-request/replies.ts';
import type { JobContext } from '../lib/steps/worker-context.ts';
import { poll } from '../lib/system/poll.ts';
import { oneLine, plural } from '../lib/text/format.ts';
import { signedCopies } from '../lib/vcs/user-commits.ts';

/** A failure is a result here: the next round is its retry, and Temporal's quick ones would run into rate limits. */
export interface Attempted<T> {
  value?: T;
  failure?: Fault & {
    needsPerson: boolean;
    /** When the rate limit ends. */
    until?: number;
    /** The person has been told already. */
    isKnown?: boolean;
  };
}

export interface News extends Pick<PullRequest, 'state'> {
  /** Somebody's commit on the branch that the epic lacks. While there is one, nothing else is read. */
  push?: string;
  /** These two are read only if the forge says that it needs the base. */
  newBase?: string;
  isBaseUnusable?: boolean;
  /** It was merged at a commit that lacks some of what Fleet pushed: an earlier one, or one that was forced there. */
  lacksLastPush?: boolean;
  feedback: Feedback[];
}

interface ReadRequest {
  epic: string;
  remote: string;
  number: number;
  base: Base;
  head: string;
  handled: string[];
  /** A job on a commit that is about to be replaced says little. */
  wantsJobs: boolean;
}

interface PushRequest {
  epic: string;
  remote: string;
  draft: boolean;
  acceptedFlags: Flag[];
  /** The head whose flags have all been raised. It is pushed even if more has landed since. */
  head: string;
  /** Those that it had when it was the newest. A later revert takes some off the epic. */
  flags: Flag[];
  /** Otherwise a pull request that was closed a moment ago would be opened anew. */
  mayOpen: boolean;
  /** The journal batch that shows the head to push. */
  batch: number;
}

const JOURNAL_LAG_MS = 30_000;

export function readPullRequest(context: JobContext, request: ReadRequest): Promise<Attempted<News>> {
  const { epic, number, base, head, handled } = request;
  const { blobs } = context.worker.root;
  return onRemote(context, request.remote, async (remote) => {
    const forge = await remote.forge();
    const { state, needsBase, head: last } = await forge.read(number);
    if (state !== 'open')
      return { state, feedback: [], lacksLastPush: state === 'merged' && !(await remote.holdsLastPush(last)) };
    const { tip, hasNewCommits } = await remote.branch(epic, head, base);
    if (hasNewCommits) return { state, push: tip, feedback: [] };
    const comments = await readComments(blobs, await forge.comments(number), handled);
    const failed = tip && request.wantsJobs ? await forge.failedJobs(number, tip) : [];
    const feedback = [...comments, ...(await readJobs(blobs, forge, failed, handled))];
    return { state, feedback, ...(needsBase && (await remote.newBase(base))) };
  });
}

export function findRemoteBase(context: JobContext, base: Base, name: string): Promise<Attempted<string | undefined>> {
  return onRemote(context, name, async (remote) => (await remote.newBase(base)).newBase);
}

/** Has no value if the remote has changed since it was read. */
export function publishPullRequest(
  context: JobContext,
  request: PushRequest,
): Promise<Attempted<Published | undefined>> {
  const { epic: id, head, draft, mayOpen } = request;
  const { root } = context.worker;
  return onRemote(context, request.remote, async (remote) => {
    const journal = Journal.read(root.journal);
    const snapshot = await poll(() => journal.lastBatch(context.job.instanceId) >= request.batch, JOURNAL_LAG_MS)
      .then((isCurrent) => isCurrent && readSnapshot({ root, journal }, id))
      .finally(() => journal.close());
    if (!snapshot) throw new Error('The journal is behind, and the description is made from it.');
    const { epic, summary } = snapshot;
    const flags = unacceptedFlags(joinFlags(request.flags, summary.flags), request.acceptedFlags);
    if (flags.length > 0) {
      throw new FleetError(
        `${id} has ${plural(flags.length, 'flag')} that you have not accepted, so its head is not pushed.`,
        `Read fleet status ${id}, then: fleet pr ${id} --accept-flags`,
      );
    }
    const moved = await remote.checkout.moved(epicBranch(id), epic.head);
    if (moved && !moved.ahead)
      throw new FleetError(
        `${epicBranch(id)} was moved back or rewritten, so it is not pushed.`,
        `See how to go on: fleet pr ${id}`,
      );

    const forge = await remote.forge();
    const open = await forge.findOpen(epicBranch(id));
    const { tip, hasNewCommits } = await remote.branch(id, head, epic.base);
    if (hasNewCommits && mayOpen)
      throw new FleetError(`${remote.name} has other commits on ${epicBranch(id)}.`, `Take them in: fleet pr ${id}`);
    if (hasNewCommits || (!open && !mayOpen)) return undefined;
    const pushed = epic.head === head ? epic : { ...epic, head, state: 'running' as const };
    return (await publishSnapshot(root, { ...snapshot, epic: pushed }, { remote, forge, open, tip, draft })).published;
  });
}

export function replyToComments(
  context: JobContext,
  { remote, number, replies }: { remote: string; number: number; replies: Outcome[] },
): Promise<Attempted<void>> {
  const { instanceId } = context.job;
  const signed = signedCopies(context.worker.root.instance(instanceId));
  return onRemote(context, remote, async (remote) =>
    postReplies(await remote.forge(), { number, instanceId, signed }, replies),
  );
}

async function onRemote<T>(
  { worker, job, checkout }: JobContext,
  name: string,
  effect: (remote: Remote) => Promise<T>,
): Promise<Attempted<T>> {
  // Logins are the newest, but a later command from a shell that lacks the forge's client must not hide that.
  const { PATH } = worker.toolchainsOf(worker.settings(job));
  const env = { ...worker.environment.latest, PATH, GIT_TERMINAL_PROMPT: '0' };
  try {
    return {
      value: await effect(
        new Remote(name, { checkout: checkout.path, epicFolder: worker.root.instance(job.instanceId), env }),
      ),
    };
  } catch (error) {
    const until = error instanceof RateLimited ? error.until : undefined;
    const hint = hintOf(error);
    return {
      failure: { reason: oneLine(messageOf(error), 1000), hint, until, needsPerson: error instanceof FleetError },
    };
  }
}
