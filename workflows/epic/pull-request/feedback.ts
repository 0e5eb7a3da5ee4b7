// A pull request's comments and failed jobs become fix-ups, once each, and each fix-up's outcome is made known.
import type { Outcome } from '../../../lib/pull-request/replies.ts';
import { type Answered, type Feedback, roundsOf } from '../../../lib/domain/epic/following.ts';
import { MAX_GENERATIONS } from '../../../lib/domain/epic/reviews.ts';
import { fixRoundsRenewed, followingChanged } from '../../../lib/domain/epic/transitions.ts';
import { isSettled, type Task } from '../../../lib/domain/task/task.ts';
import { literalScope } from '../../../lib/globs/scope.ts';
import { oneLine, plural } from '../../../lib/text/format.ts';
import type { Epic } from '../epic.ts';
import { addFixUp } from '../review/wave-review.ts';

export function tellPerson(epic: Epic, reason: string, next: string): void {
  epic.record({ type: 'pull_request_waits', reason, next });
}

export function isPastLimit({ state: { following, policy } }: Epic, { kind, subjects }: Feedback): boolean {
  return !!following && subjects.every((subject) => roundsOf(following, kind, subject) >= policy.fixRounds);
}

export const limitReply = ({ ids, subjects: [thread = ''] }: Feedback): Outcome => ({
  key: encodeURIComponent(ids.at(-1) ?? ''),
  thread,
  commits: [],
  why: 'It has no fix round left for this thread, and has asked the person who runs it to take over.',
});

export function takeFeedback(epic: Epic, feedback: Feedback): void {
  const { kind, subjects, ids, about, spec, path } = feedback;
  const { id, following, policy } = epic.state;
  if (!following) return;
  epic.apply(followingChanged, { handled: [...following.handled, ...ids] });
  if (isPastLimit(epic, feedback)) {
    const reason = `Fleet leaves ${about} to you, since limits.fix_rounds allows ${plural(policy.fixRounds, 'round')}.`;
    return tellPerson(epic, reason, `fleet task add ${id} NEW-TASK --spec TEXT`);
  }
  // Whoever posts a status names its job, and a title is neither quoted in prompts nor inert in a commit's subject.
  const title = kind === 'comment' ? oneLine(`fix: answer ${about}`, 100) : 'fix: pass the CI of the pull request';
  const task = addFixUp(epic, { title, spec, scope: [path ? literalScope(path) : '**'] }, MAX_GENERATIONS - 1);
  epic.apply(followingChanged, {
    answered: [...following.answered, { kind, subjects, about, task, isReported: false }],
  });
  epic.apply(fixRoundsRenewed);
  epic.record({ type: 'pull_request_feedback', about, task });
}

/** A fix-up, with the tasks that the architect has derived from it. */
const workOn = ({ graph }: Epic, { task }: Answered): Task[] =>
  graph.tasks.filter(({ id, origin }) => id === task || origin === task);

/** Jobs that fail meanwhile often have the same cause, so they wait for it. */
export const hasOpenJobFixUp = (epic: Epic): boolean =>
  !!epic.state.following?.answered.some(({ kind, isReported }) => kind === 'job' && !isReported);

/** The fix-ups that have ended, and whose commits the pull request has. */
export function dueReports(epic: Epic): (Answered & Outcome)[] {
  const { following, head } = epic.state;
  return (following?.answered ?? []).flatMap((answered) => {
    if (answered.isReported) return [];
    const tasks = workOn(epic, answered);
    const commits = tasks.flatMap(({ commit }) => commit ?? []);
    const isPushed = commits.length === 0 || following?.published?.head === head.commit;
    if (!tasks.every(isSettled) || !isPushed) return [];
    const why = tasks.find(({ noChange }) => noChange)?.noChange ?? tasks.at(-1)?.reason ?? '';
    return { ...answered, key: answered.task, thread: answered.subjects[0] ?? '', commits, why };
  });
}

export function markReported(epic: Epic, reports: (Answered & Outcome)[]): void {
  const { id, following } = epic.state;
  const reported = new Set(reports.map(({ task }) => task));
  const answered = following?.answered.map((each) => (reported.has(each.task) ? { ...each, isReported: true } : each));
  epic.apply(followingChanged, { answered });
  for (const { kind, about, task, commits, why } of reports) {
    if (kind === 'comment') epic.record({ type: 'pull_request_replied', about, task });
    else if (commits.length === 0)
      tellPerson(epic, `Nothing was changed for ${about}: ${why}`, `fleet logs ${id} ${task}`);
  }
}
