import { shortCommit, taskNode } from '../../domain/ids.ts';
import { isClosed } from '../../domain/records.ts';
import type { Task } from '../../domain/task/task.ts';
import type { Journal } from '../../journal/journal.ts';
import { sha256 } from '../../root/blobs.ts';
import { oneLine } from '../../text/format.ts';
import type { CurrentWork } from './attempts.ts';
import type { EpicView, TaskView } from './epic-view.ts';

/** A task's state, grouped by what the user would do about it. It decides the colour of its card. */
export type Tone = 'done' | 'running' | 'yours' | 'ready' | 'blocked' | 'dropped';

export interface TaskCard extends TaskView {
  tone: Tone;
  /** A few words on why it has that tone. */
  note: string;
  hasSpec: boolean;
  /** Its plan set it aside before any attempt. If an import did that, its spec starts with the reason. */
  isHeld: boolean;
  work?: CurrentWork;
  permissionDigest?: string;
}

/** Names a change that waits for permission, so that the user allows exactly the one that they read. */
export const permissionDigest = ({ permission, suspended }: Task): string | undefined =>
  permission && sha256(JSON.stringify([permission, suspended?.thread.edits]));

/** An epic's tasks, each with the answer to "why is it where it is?" */
export function cardsOf(journal: Journal, epic: EpicView, currentWork?: Map<string, CurrentWork>): TaskCard[] {
  const records = new Map(journal.list('task', epic.instanceId).map((task) => [task.id, task]));
  const asking = new Set(
    journal
      .list('ask', epic.instanceId)
      .flatMap(({ node, state, blocking }) => (blocking && state === 'open' ? node : [])),
  );
  const states = new Map(epic.tasks.map(({ id, state }) => [id, state]));

  function toneAndNote(task: Omit<TaskCard, 'tone' | 'note'>): [Tone, string] {
    const { id, state, commit, blockedBy, failures, demotions, needsPermission, noChange, work } = task;
    if (state === 'done')
      return ['done', commit ? `landed as ${shortCommit(commit)}` : noChange ? 'had nothing to do' : 'done'];
    if (state === 'dropped') return ['dropped', 'dropped'];
    if (isClosed(epic.state)) return ['dropped', `its epic is ${epic.state}`];
    if (task.feature) return ['blocked', 'waits for its tasks'];
    if (asking.has(taskNode(epic.id, id))) return ['yours', 'asks a question'];
    if (needsPermission.length > 0) return ['yours', 'needs permission'];
    if (state === 'in_progress') return ['running', work ? stepInWords(work) : 'running'];
    const gone = blockedBy.find((need) => (states.get(need) ?? 'dropped') === 'dropped');
    if (gone)
      return ['yours', `needs ${oneLine(gone, 80)}, which ${states.has(gone) ? 'is dropped' : 'does not exist'}`];
    if (blockedBy.length > 0) return ['blocked', `blocked by ${oneLine(blockedBy.join(', '), 80)}`];
    if (!task.hasSpec) return ['yours', 'has no spec'];
    if (task.isHeld) return ['yours', 'is held back'];
    if (state === 'spec_needed') return ['yours', failures + demotions > 0 ? 'is stuck' : 'needs a better spec'];
    return task.mode === 'manual' ? ['yours', 'is manual'] : ['ready', 'ready'];
  }

  return epic.tasks.map((task) => {
    const record = records.get(task.id);
    const hasSpec = !!record?.spec;
    const isHeld = task.state === 'spec_needed' && hasSpec && task.attempts === 0 && !task.reason;
    const work = task.state === 'in_progress' ? currentWork?.get(task.id) : undefined;
    const card = { ...task, hasSpec, isHeld, work, permissionDigest: record && permissionDigest(record) };
    const [tone, note] = toneAndNote(card);
    return { ...card, tone, note };
  });
}

function stepInWords({ step, repairs }: CurrentWork): string {
  const edit = repairs.length > 0 ? `repair round ${repairs.at(-1)?.round}` : 'editing';
  return (
    { edit, earlier_tests: 'earlier tests', justify: 'with a reviewer', barrier: 'at the barrier' }[step] ??
    `${step} gate`
  );
}
