// An epic of version 0, from its start input, the batches that it sent to the journal, and what it did after the last.
// The texts that are compared here are that version's own, so they must not follow later changes of wording.
import type { Envelope } from '../../../../lib/domain/commands.ts';
import type { Parsed } from '../../../../lib/domain/epic/reviews.ts';
import type { EpicPhase, EpicState } from '../../../../lib/domain/epic/state.ts';
import { parseTaskNode } from '../../../../lib/domain/ids.ts';
import { type EpicRecord, isClosed } from '../../../../lib/domain/records.ts';
import { isSettled, newTask, type Task, type TaskDraft } from '../../../../lib/domain/task/task.ts';
import type { Report } from '../../../../workflows/contract.ts';
import type { SavedEpic } from '../../../../workflows/epic/workflow.ts';
import { type ReadRun, type Run, signalsAfter } from '../../../temporal/history.ts';
import type { EpicSnapshot } from '../snapshot.ts';
import { reconstructAttempts } from './attempts.ts';
import { envelopeOf, latest, JournalHistory, objectsIn } from './journal.ts';
import { revisionIn, unrecordedPublication } from './publication.ts';

/** Fix-ups of this generation were not reviewed. */
const LAST_GENERATION = 2;

export async function reconstructEpic(run: Run, read: ReadRun): Promise<EpicSnapshot> {
  const { plan, ...input } = run.input as SavedEpic;
  const history = new JournalHistory(run);
  const record = history.rows('epic').at(-1);
  const planned = input.planned ?? plan !== undefined;
  const drafts = plan ?? unrecordedPlan(history);
  const versions = [...(drafts ?? []).map((draft) => newTask(draft)), ...(input.tasks ?? []), ...history.rows('task')];
  const tasks = latest(versions, ({ id }) => id).map((task) => ({ ...task }));
  const base = record?.base ?? input.base;
  const head = record?.head ?? input.head?.commit ?? base.commit;
  const { from, publishing } = unrecordedPublication(run, history, { head, base });
  const commands = commandsToRedeliver(input, history, tasks);
  const { messages, asks } = history.mail();
  const open = new Set(tasks.filter((task) => !isSettled(task)).map(({ id }) => id));

  const saved = {
    ...input,
    ...(record && fromRecord({ ...input, planned }, history, record)),
    ...queuesOf(input, history, tasks),
    ...{ planned, tasks, publishing, children: [], green: [], requests: [], reports: [] },
    queue: publishing?.landed.map(({ change }) => change) ?? [],
    head: revisionIn(run, from),
    serial: Math.max(input.serial ?? 0, ...serialsIn(run)),
    inbox: history.inbox(commands),
    mail: {
      asks,
      messages: messages.filter(
        ({ node, state }) => state !== 'undeliverable' && open.has(parseTaskNode(node)?.task ?? ''),
      ),
    },
    journal: history.journal(),
  };
  const { children, reports } = await reconstructAttempts(run, history, saved, read);
  // The epic can have got past its first steps since its last batch.
  if (saved.children.length > 0 || publishing || (!plan && drafts)) saved.phase = 'building';
  if (saved.phase !== 'base' && saved.phase !== undefined && !saved.head.tree)
    throw new Error(`its history does not say where its head ${from} comes from`);

  const unhandled = [
    ...(history.cut > 0 ? [] : (input.reports ?? [])),
    ...signalsAfter<Report>(run, ['report'], history.cut),
  ];
  const running = [...(input.children ?? []), ...run.children.filter(({ result }) => !result)];
  return {
    saved,
    commands,
    cancelled: run.cancelRequested,
    reports: [...unhandled.filter(({ type }) => type === 'delivered'), ...reports],
    children: { ...Object.fromEntries(running.map(({ id }) => [id, {}])), ...children },
  };
}

/** The architect's tasks, if they came after the last batch. */
function unrecordedPlan(history: JournalHistory): TaskDraft[] | undefined {
  const reading = history.calls('readTasks').at(-1)?.result as Parsed<TaskDraft[]> | undefined;
  return reading?.ok && history.rows('task').length === 0 ? reading.value : undefined;
}

function fromRecord(input: SavedEpic, history: JournalHistory, record: EpicRecord): Partial<EpicState> {
  const { settings, policy, base, wave, startedAt, spend, framing, state, reason, next, votes, head } = record;
  const announced = { state, reason, next };
  const hasAllVotes = votes.length > 0 && votes.length >= policy.reviewers.length && reason !== 'At the epic gate.';
  const stoppedAtLimit = history.rows('epic').some((each) => each.reason.endsWith('as --max-waves asked.'));
  return {
    ...{ settings, policy, base, wave, startedAt, spend, framing, announced },
    phase: phaseOf(input, history, record),
    pause: state === 'paused' ? { reason, by: reason.startsWith('You paused it.') ? 'person' : 'fleet' } : undefined,
    ending: isClosed(state) ? announced : input.ending,
    maxWaves: stoppedAtLimit ? undefined : input.maxWaves,
    rejected: [...(input.rejected ?? []), ...rejectionsIn(input, history)],
    signoff: { commit: head, votes, concluded: state === 'awaiting_merge' || hasAllVotes },
    ...{ streak: undefined, suspectsEnvironment: false },
  };
}

/** A pause hides the phase, and the step that was under way may have ended behind it. */
function phaseOf(input: SavedEpic, history: JournalHistory, { framing, wave }: EpicRecord): EpicPhase {
  const shown = history.rows('epic').findLast(({ state }) => state !== 'paused' && !isClosed(state));
  const byState: Partial<Record<string, EpicPhase>> = {
    framing: 'framing',
    awaiting_approval: 'approval',
    planning: 'planning',
  };
  const isAtBase = shown?.reason === 'Checking that the base is green.';
  const phase = shown ? (isAtBase ? 'base' : (byState[shown.state] ?? 'building')) : (input.phase ?? 'base');
  const hasTasks = history.rows('task').length > 0 && !input.planned;
  if (phase === 'building' || wave > 0 || hasTasks) return 'building';
  if (framing) return phase === 'planning' ? phase : 'approval';
  return phase === 'base' ? phase : 'framing';
}

function rejectionsIn(input: SavedEpic, { batches }: JournalHistory): EpicState['rejected'] {
  let { framing } = input;
  const rejected: EpicState['rejected'] = [];
  for (const { events, rows } of batches) {
    for (const event of events)
      if (event.type === 'framing_rejected' && framing) rejected.push({ framing, note: event.note });
    for (const row of rows) if (row.kind === 'epic') framing = row.data.framing ?? framing;
  }
  return rejected;
}

/** What waits for the reviewers, the architect and a lockstep wave. Running reviews and replans wait again. */
function queuesOf(input: SavedEpic, history: JournalHistory, tasks: Task[]): Partial<EpicState> {
  const { policy } = history.rows('epic').at(-1) ?? input;
  const inReview = (input.children ?? []).flatMap((child) => (child.kind === 'review' ? child.landed : []));
  const unreviewed = new Map([...inReview, ...(input.unreviewed ?? [])].map((landing) => [landing.task, landing]));
  const replans = new Set(input.replans);
  const signatures = { ...input.signatures };
  let { drawn } = input;

  for (const event of history.events) {
    if (event.type === 'task_landed') {
      const { title = '', spec, generation = 0 } = tasks.find(({ id }) => id === event.task) ?? {};
      if (policy.reviewers.length > 0 && generation < LAST_GENERATION)
        unreviewed.set(event.task, { task: event.task, title, commit: event.commit, spec, generation });
    } else if (event.type === 'review_finished') for (const task of event.tasks) unreviewed.delete(task);
    else if (event.type === 'wave_started' && policy.waves.schedule === 'lockstep') drawn = event.tasks;
    else if (event.type === 'wave_ended') drawn = undefined;
    else if (event.type === 'attempt_failed') signatures[event.signature] = (signatures[event.signature] ?? 0) + 1;

    // The epic itself drops those of these that the architect may not change.
    if (event.type === 'attempt_failed' || event.type === 'task_escalated') replans.add(event.task);
    else if (['replanned', 'task_changed', 'task_dispatched'].includes(event.type) && 'task' in event)
      replans.delete(event.task ?? '');
    if (event.type === 'task_dispatched') drawn = drawn?.filter((task) => task !== event.task);
  }
  return { unreviewed: [...unreviewed.values()], replans: [...replans], signatures, drawn };
}

/** Those that came after the last batch, and those whose effect the journal shows only once they have been served. */
function commandsToRedeliver(input: SavedEpic, history: JournalHistory, tasks: Task[]): Envelope[] {
  const record = history.rows('epic').at(-1);
  const all = [...(input.requests ?? []).map((request) => ({ ...request, event: 1 })), ...history.commands()];

  function isOpen({ command, event }: (typeof all)[number]): boolean {
    if (!record || event > history.cut) return true;
    const since = history.batches.filter((batch) => batch.event > event).flatMap(({ events }) => events);
    const records = [record, ...history.rows('epic', event)];
    const wasAlwaysBusy = records.every(({ busy }) => busy);
    switch (command.type) {
      case 'cancel':
        return true;
      case 'merged':
        return command.head === record.head;
      case 'sync': {
        const isLast = !all.some((other) => other.command.type === 'sync' && other.event > event);
        const isShown = ({ state, reason }: EpicRecord): boolean =>
          state === 'paused' || reason === 'Merging the base into the epic.';
        return isLast && wasAlwaysBusy && isShown(record) && command.base !== record.base.commit;
      }
      case 'task_land': {
        const wentOn = since.some((each) => each.type === 'task_dispatched' && each.task === command.task);
        return wasAlwaysBusy && !wentOn && tasks.some((task) => task.id === command.task && !isSettled(task));
      }
      default:
        return false;
    }
  }
  return all.filter(isOpen).map(envelopeOf);
}

/** Results are saved by job folder, so no number that has named one may be used again. */
function serialsIn({ activities, children }: Run): number[] {
  const args = activities.filter(({ name }) => name !== 'mirror').map(({ args }) => args);
  const folders = [...objectsIn(args)].map(({ folder }) => (typeof folder === 'string' ? folder : ''));
  return [
    ...folders.map((folder) => /^(?!tasks\/)\w+\/(\d+)/.exec(folder)?.[1]),
    ...children.map(({ id }) => /:(\d+)@\w+$/.exec(id)?.[1]),
  ].flatMap((serial) => (serial ? Number(serial) : []));
}
