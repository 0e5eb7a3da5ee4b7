// Keeps a pull request moving, beside the epic's own loop. Each round reads the forge, pushes the head, and replies.
// Nothing here can merge it.
import { CancellationScope, condition, uuid4 } from '@temporalio/workflow';
import type { Attempted, News } from '../../../activities/pull-request.ts';
import { flagsOf } from '../../../lib/domain/attempt/flags.ts';
import type { Incoming } from '../../../lib/domain/commands.ts';
import type { Following, Published } from '../../../lib/domain/epic/following.ts';
import { isUnmergeable } from '../../../lib/domain/epic/state.ts';
import { ended, followingChanged, requestQueued } from '../../../lib/domain/epic/transitions.ts';
import { refName, shortCommit } from '../../../lib/domain/ids.ts';
import type { Outcome } from '../../../lib/pull-request/replies.ts';
import { activities, faultOf } from '../../shared/activities.ts';
import type { Epic } from '../epic.ts';
import { flagChangedExpectations } from '../review/base-tests.ts';
import { statusOf } from '../status.ts';
import {
  dueReports,
  hasOpenJobFixUp,
  isPastLimit,
  limitReply,
  markReported,
  takeFeedback,
  tellPerson,
} from './feedback.ts';

/** However fast tasks land, rounds are this far apart, or the interval if that is shorter. */
const MIN_PAUSE_MS = 5000;
/** Rounds in a row that may fail for a passing cause before a person is told. */
const QUIET_FAILURES = 5;
const MAX_BACKOFF = 8;

type Trouble = NonNullable<Attempted<unknown>['failure']>;

export async function followPullRequest(epic: Epic): Promise<void> {
  const { state } = epic;
  let scope: CancellationScope | undefined;
  void condition(() => !!state.ending).then(() => scope?.cancel());
  for (let failures = 0; ;) {
    await condition(() => !!state.following?.isActive && !state.ending && epic.isSteady);
    const { intervalMs, notBefore = 0 } = followingOf(epic);
    if (notBefore > Date.now()) {
      await condition(() => !!state.ending, notBefore - Date.now());
      continue;
    }
    let failure: Trouble | undefined;
    const tried = duePush(epic);
    // In the background, so that the epic does not continue as new between an effect and its record.
    await epic.background.add(() =>
      (scope = new CancellationScope()).run(async () => {
        failure = await round(epic).catch((error: unknown) => ({ ...faultOf(error), needsPerson: true }));
        failures = failure && !failure.needsPerson ? failures + 1 : 0;
        noteTrouble(epic, failure, failures);
      }),
    );
    scope = undefined;

    const waitMs = intervalMs * Math.min(2 ** failures, MAX_BACKOFF);
    const pauseMs = Math.min(MIN_PAUSE_MS, intervalMs);
    const { following } = state;
    await condition(() => !!state.ending, pauseMs);
    // A push that this round could not make waits for the interval, like anything else.
    const mayGoEarly = (): boolean =>
      state.following !== following || (!failure && isPushDue(epic) && duePush(epic) !== tried);
    if (waitMs > pauseMs) await condition(mayGoEarly, waitMs - pauseMs);
  }
}

const followingOf = ({ state }: Epic): Following => state.following as Following;

function isPushDue(epic: Epic): boolean {
  const { head, base, requests, announced } = epic.state;
  const { isActive, published, draft } = followingOf(epic);
  const isFinished = announced?.state === 'awaiting_merge';
  if (!isActive || head.commit === base.commit || requests.length > 0) return false;
  return published ? published.head !== head.commit || (isFinished && !published.isFinished) : draft || isFinished;
}

const duePush = (epic: Epic): string | false =>
  isPushDue(epic) && `${epic.state.head.commit} ${epic.state.announced?.state === 'awaiting_merge'}`;

async function round(epic: Epic): Promise<Trouble | undefined> {
  const { state } = epic;
  const job = epic.job('pull-request');
  const { remote, published, handled } = followingOf(epic);
  // A person may stop following, or follow another pull request, while an effect is under way.
  const isCurrent = (): boolean => followingOf(epic).isActive && followingOf(epic).published?.url === published?.url;
  let obstacle: Trouble | undefined;
  if (published) {
    const { id, base, head } = state;
    const wantsJobs = published.head === head.commit && !hasOpenJobFixUp(epic);
    const request = { epic: id, remote, number: published.number, base, head: head.commit, handled, wantsJobs };
    const { value: news, failure } = await activities('Read the pull request').readPullRequest(job, request);
    if (!news || !isCurrent()) return failure;
    if (news.state !== 'open') return void finish(epic, published, news);
    if (news.push) return takeIn(epic, { base: news.push, isPush: true, remote });
    // The reply comes first: until it is posted, the comment is read again in each round.
    const declined = news.feedback.filter((each) => each.kind === 'comment' && isPastLimit(epic, each));
    const unsent = await reply(epic, published, declined.map(limitReply));
    if (!isCurrent()) return unsent;
    for (const feedback of news.feedback) if (!unsent || !declined.includes(feedback)) takeFeedback(epic, feedback);
    obstacle = takeInBase(epic, news) ?? unsent;
  }

  await condition(() => epic.isSteady);
  if (isCurrent() && isPushDue(epic)) {
    // A head is often pushed before its epic gate, and can be merged on the forge without one.
    const [head, flags] = [state.head.commit, flagsOf(state, state.tasks)];
    if (state.announced?.state !== 'awaiting_merge') await flagChangedExpectations(epic);
    await condition(() => epic.isSteady);
    // `fleet pr` may have pushed a newer one meanwhile.
    if (!isCurrent() || followingOf(epic).published?.head !== published?.head) return undefined;
    const { draft, acceptedFlags } = followingOf(epic);
    const { batch } = epic.journal;
    const request = { epic: state.id, remote, draft, acceptedFlags, head, flags, mayOpen: !published, batch };
    const { value: now, failure } = await activities('Push the branch').publishPullRequest(job, request);
    if (!now || !isCurrent()) return failure;
    epic.apply(followingChanged, { published: now });
    if (!published) epic.record({ type: 'pull_request_opened', url: now.url });
    else if (now.head !== published.head) epic.record({ type: 'pull_request_pushed', url: now.url, commit: now.head });
  }

  const replies = dueReports(epic);
  if (published && replies.length > 0 && isCurrent()) {
    const comments = replies.filter(({ kind }) => kind === 'comment');
    const failure = await reply(epic, published, comments);
    if (failure || !isCurrent()) return failure;
    markReported(epic, replies);
  }
  return obstacle;
}

async function reply(epic: Epic, { number }: Published, replies: Outcome[]): Promise<Trouble | undefined> {
  if (replies.length === 0) return undefined;
  const request = { remote: followingOf(epic).remote, number, replies };
  return (await activities('Reply').replyToComments(epic.job('pull-request'), request)).failure;
}

function takeInBase(epic: Epic, { newBase, isBaseUnusable }: News): Trouble | undefined {
  const { id, policy, base } = epic.state;
  if (!newBase && !isBaseUnusable) return undefined;
  if (newBase && !policy.syncsManually) return takeIn(epic, { base: newBase, remote: followingOf(epic).remote });
  const why = newBase ? 'sync is manual' : 'on the remote that is gone, or lacks commits of it that the epic has';
  const reason = `The pull request needs the newest ${refName(base.ref)}, and ${why}.`;
  return { reason, hint: `Pull it, then: fleet sync ${id}`, needsPerson: true };
}

/** The barrier does it between two waves, like anything that a person asks of it. */
function takeIn(epic: Epic, incoming: Incoming): Trouble | undefined {
  const { id, instanceId, requests, pause, amendment } = epic.state;
  if (isUnmergeable(epic.state, incoming)) {
    const reason = `The pull request needs ${shortCommit(incoming.base)} merged in, and Fleet could not do that by itself.`;
    return { reason, hint: `See why: fleet events ${id}`, needsPerson: true, isKnown: true };
  }
  if (requests.length === 0 && !pause && !amendment)
    epic.apply(requestQueued, { id: uuid4(), instanceId, command: { type: 'sync', byFleet: true, ...incoming } });
  return undefined;
}

function finish(epic: Epic, { url, head }: Published, { state: outcome, lacksLastPush }: News): void {
  const { state, graph } = epic;
  epic.apply(followingChanged, { isActive: false });
  const hasAll = !lacksLastPush && head === state.head.commit && graph.finished && !state.amendment;
  if (outcome === 'merged' && hasAll)
    return epic.apply(ended, { state: 'merged', reason: `Its pull request was merged: ${url}` });
  const what = outcome === 'closed' ? 'was closed' : 'was merged without the newest work, which the epic keeps';
  const next = statusOf(epic).state === 'awaiting_merge' ? `fleet pr ${state.id} --follow` : `fleet status ${state.id}`;
  tellPerson(epic, `${url} ${what}. Fleet follows it no more.`, next);
}

function noteTrouble(epic: Epic, failure: Trouble | undefined, failures: number): void {
  const { trouble: before, notBefore } = followingOf(epic);
  const trouble = failure && [failure.reason, failure.hint].filter(Boolean).join(' ');
  if (trouble !== before || failure?.until !== notBefore)
    epic.apply(followingChanged, { trouble, notBefore: failure?.until });
  const isNews = failure?.needsPerson ? trouble !== before && !failure.isKnown : failures === QUIET_FAILURES;
  if (failure && isNews && !failure.until)
    tellPerson(epic, failure.reason, failure.hint?.replace(/^.*?: (?=[a-z])/s, '') ?? `fleet status ${epic.state.id}`);
}
