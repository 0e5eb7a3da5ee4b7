import { shortCommit, taskNode } from '../../domain/ids.ts';
import { isClosed } from '../../domain/records.ts';
import type { Task } from '../../domain/task/task.ts';
import { scopesOverlap } from '../../globs/scope.ts';
import type { Journal } from '../../journal/journal.ts';
import { sha256 } from '../../root/blobs.ts';
import { oneLine } from '../../text/format.ts';
import type { CurrentWork } from './attempts.ts';
import { type RootCause, rootCauses } from './causes.ts';
import type { EpicView, TaskView } from './epic-view.ts';

/** The colour of a card. */
export type Tone = 'done' | 'running' | 'yours' | 'ready' | 'blocked' | 'dropped';

/** A task's state, grouped by what the user would do about it. `waiting` has begun, but nothing works on it now. */
export type LaneName = Tone | 'waiting';

export interface TaskCard extends TaskView {
  lane: LaneName;
  tone: Tone;
  /** A few words on why it is in that lane. */
  note: string;
  hasSpec: boolean;
  /** Its plan set it aside before any attempt. If an import did that, its spec starts with the reason. */
  isHeld: boolean;
  /** Set only while something works on it. */
  work?: CurrentWork;
  cause?: RootCause;
  permissionDigest?: string;
}

/** What goes on in an epic at this moment. */
export interface LiveState {
  /** By task. */
  work: Map<string, CurrentWork>;
  isSupervised: boolean;
}

/** Names a change that waits for permission, so that the user allows exactly the one that they read. */
export const permissionDigest = ({ permission, suspended }: Task): string | undefined =>
  permission && sha256(JSON.stringify([permission, suspended?.thread.edits]));

/** An epic's tasks, each with the answer to "why is it where it is?" @param live Without it, the notes say less. */
export function cardsOf(journal: Journal, epic: EpicView, live?: LiveState): TaskCard[] {
  const records = new Map(journal.list('task', epic.instanceId).map((task) => [task.id, task]));
  const asking = new Set(
    journal
      .list('ask', epic.instanceId)
      .flatMap(({ node, state, blocking }) => (blocking && state === 'open' ? node : [])),
  );
  const states = new Map(epic.tasks.map(({ id, state }) => [id, state]));
  const whyNotStarted = live ? obstaclesIn(journal, epic, records, live) : () => 'ready';

  function laneAndNote(task: Omit<TaskCard, 'lane' | 'tone' | 'note'>): [LaneName, string] {
    const { id, state, commit, blockedBy, failures, demotions, needsPermission, noChange, reason } = task;
    if (state === 'done')
      return ['done', commit ? `landed as ${shortCommit(commit)}` : noChange ? 'had nothing to do' : 'done'];
    if (state === 'dropped') return ['dropped', 'dropped'];
    if (isClosed(epic.state)) return ['dropped', `its epic is ${epic.state}`];
    if (task.feature) return ['blocked', 'waits for its tasks'];
    if (asking.has(taskNode(epic.id, id))) return ['yours', 'asks a question'];
    if (needsPermission.length > 0) return ['yours', 'needs permission'];
    if (state === 'in_progress') {
      const work = live?.work.get(id);
      if (live && !live.isSupervised) return ['waiting', 'has no supervisor'];
      // Dispatching clears a task's reason, and only a wait sets it while the attempt runs.
      if (work?.outcome === 'running' && reason) return ['waiting', waitInWords(reason)];
      return ['running', work ? stepInWords(work) : 'running'];
    }
    const gone = blockedBy.find((need) => (states.get(need) ?? 'dropped') === 'dropped');
    if (gone)
      return ['yours', `needs ${oneLine(gone, 80)}, which ${states.has(gone) ? 'is dropped' : 'does not exist'}`];
    if (blockedBy.length > 0) return ['blocked', `blocked by ${oneLine(blockedBy.join(', '), 80)}`];
    if (!task.hasSpec) return ['yours', 'has no spec'];
    if (task.isHeld) return ['yours', 'is held back'];
    if (state === 'spec_needed') return ['yours', failures + demotions > 0 ? 'is stuck' : 'needs a better spec'];
    return task.mode === 'manual' ? ['yours', 'is manual'] : ['ready', whyNotStarted(id)];
  }

  const cards = epic.tasks.map((task): TaskCard => {
    const record = records.get(task.id);
    const hasSpec = !!record?.spec;
    const isHeld = task.state === 'spec_needed' && hasSpec && task.attempts === 0 && !task.reason;
    const card = { ...task, hasSpec, isHeld, permissionDigest: record && permissionDigest(record) };
    const [lane, note] = laneAndNote(card);
    const work = lane === 'running' ? live?.work.get(task.id) : undefined;
    return Object.assign(card, { lane, tone: lane === 'waiting' ? 'blocked' : lane, note, work });
  });
  nameCauses(cards);
  return cards;
}

function nameCauses(cards: TaskCard[]): void {
  const byId = new Map(cards.map((card) => [card.id, card]));
  for (const [id, cause] of rootCauses(cards)) {
    const [card, root] = [byId.get(id), byId.get(cause.task)] as [TaskCard, TaskCard];
    const why = root.lane === 'yours' || root.lane === 'waiting' ? `, which ${root.note}` : '';
    card.cause = cause;
    if (cause.steps > 1) card.note = `held up by ${root.id}${why} (${cause.steps} steps up)`;
    else if (why && !card.feature) card.note = `blocked by ${root.id}${why}`;
  }
}

/** Why a task that could start has not. It follows the order in which the scheduler asks. */
function obstaclesIn(
  journal: Journal,
  { id, instanceId, state }: EpicView,
  records: Map<string, Task>,
  { work, isSupervised }: LiveState,
): (task: string) => string {
  if (state === 'paused') return () => 'waits for the pause to end';
  if (state === 'awaiting_approval') return () => 'waits for your approval';
  if (!isSupervised) return () => 'waits for a supervisor';
  if (state === 'framing') return () => 'waits for the architect';
  const { concurrency = 1, schedule } = journal.find('epic', instanceId, id)?.policy.waves ?? {};
  const underWay = [...work.keys()]
    .flatMap((task) => records.get(task) ?? [])
    .filter((task) => task.state === 'in_progress');
  const attempts = [...work.values()].filter(({ outcome }) => outcome === 'running' || concurrency === 1);
  const otherwise = attempts.length >= concurrency ? 'a free slot' : schedule === 'lockstep' ? 'a wave' : 'its turn';
  return (task) => {
    const holder = underWay.find(({ scope }) => scopesOverlap(scope, records.get(task)?.scope ?? []));
    return `waits for ${holder ? `the scope of ${holder.id}` : otherwise}`;
  };
}

function waitInWords(reason: string): string {
  const [, until] = /usage limit, until (\S+)$/.exec(reason) ?? [];
  if (until) return `hit a usage limit, until ${until}`;
  if (reason.endsWith('is unavailable')) return 'waits out an outage';
  if (reason.endsWith('temporary error')) return 'waits to try again';
  return oneLine(reason.replace(/^It |\.( .*)?$/g, ''), 80);
}

function stepInWords({ step, repairs }: CurrentWork): string {
  const edit = repairs.length > 0 ? `repair round ${repairs.at(-1)?.round}` : 'editing';
  return (
    { edit, earlier_tests: 'earlier tests', justify: 'with a reviewer', barrier: 'at the barrier' }[step] ??
    `${step} gate`
  );
}
