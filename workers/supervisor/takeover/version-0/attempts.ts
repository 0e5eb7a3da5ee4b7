// The attempts that an epic of version 0 had under way, or whose changes waited for the barrier.
import { type Progress, withNewSpec } from '../../../../lib/domain/attempt/progress.ts';
import type { Child } from '../../../../lib/domain/epic/state.ts';
import { childWorkflowId, type Revision } from '../../../../lib/domain/ids.ts';
import { attemptFolder, type Step } from '../../../../lib/domain/job.ts';
import { isSettled, type Task } from '../../../../lib/domain/task/task.ts';
import type { AttemptInput, ChildResult } from '../../../../workflows/contract.ts';
import type { SavedEpic } from '../../../../workflows/epic/workflow.ts';
import type { ReadRun, Run } from '../../../temporal/history.ts';
import { readChild, type Snapshot } from '../snapshot.ts';
import { parseAttemptId } from './attempt-id.ts';
import type { JournalHistory } from './journal.ts';
import { changesOf } from './publication.ts';
import { afterTurn, duringTurn, ranToItsEnd, stepNumber, turnOf } from './turns.ts';

/** Brings `saved.tasks` and `saved.children` up to date with what the run did after its last batch. */
export async function reconstructAttempts(
  run: Run,
  history: JournalHistory,
  saved: SavedEpic & { tasks: Task[]; head: Revision; children: Child[] },
  read: ReadRun,
): Promise<Pick<Snapshot, 'children' | 'reports'>> {
  const { root, id: epic, instanceId, settings, tasks, head, publishing } = saved;
  const input = run.input as SavedEpic;
  const stages = stagesAtCut(input, history);
  const started = [...(input.children ?? []).map(({ id }) => ({ id, event: 0 })), ...run.children].flatMap(
    ({ id, event }) => {
      const dispatch = parseAttemptId(id);
      return dispatch ? { ...dispatch, isLate: event > history.cut } : [];
    },
  );
  // The journal gets a batch every half second, so only a task that was started at once can be missing.
  const unknown = started.find(({ task }) => !tasks.some(({ id }) => id === task));
  if (unknown)
    throw new Error(`it was stopped just as it added the task ${unknown.task}, and must run on for a moment`);

  /** An earlier run may have started it. */
  async function lastDispatch({ id: task, attempts }: Task): Promise<{ id: string; dispatch: number; child?: Run }> {
    const idOf = (dispatch: number): string =>
      childWorkflowId(root, epic, `${task}/${attempts}${dispatch > 1 ? `.${dispatch}` : ''}`);
    const known = started.findLast((each) => each.task === task);
    let dispatch = known?.dispatch ?? 1;
    while (!known && (await readChild(read, idOf(dispatch + 1), instanceId))) dispatch++;
    return { id: idOf(dispatch), dispatch, child: await readChild(read, idOf(dispatch), instanceId) };
  }

  const found: Pick<Snapshot, 'children' | 'reports'> = { children: {}, reports: [] };
  for (const task of tasks) {
    const late = started.findLast((each) => each.task === task.id && each.isLate);
    if (late && late.attempt !== task.attempts) Object.assign(task, { attempts: late.attempt, suspended: undefined });
    if (late && !isSettled(task)) task.state = 'in_progress';
    const stage = late ? 'running' : stages.get(task.id);
    if (publishing?.landed.some(({ change }) => change.task === task.id)) task.suspended = undefined;
    else if (stage === 'running') await keepRunning(task);
    else if (stage === 'queued' && task.state === 'in_progress') await checkAgain(task);
  }
  return found;

  async function keepRunning(task: Task): Promise<void> {
    const { id, dispatch, child } = await lastDispatch(task);
    const childInput = child?.input as AttemptInput | undefined;
    const base = childInput?.base ?? task.suspended?.base ?? head.commit;
    const { spec } = childInput?.promptInput.task ?? task;
    const started = { kind: 'attempt' as const, task: task.id, attempt: task.attempts, order: 0, base, settings, spec };
    const cancelled = task.state !== 'in_progress';
    saved.children.push({ ...started, id, folder: attemptFolder(task.id, task.attempts), cancelled });
    if (!child) return;
    const ended = child.result as ChildResult | undefined;
    const progress = ended?.progress ?? progressOf(child);
    // A change that passed then has yet to meet the present rules.
    found.children[id] = { progress, spans: ended?.spans, ended: ended?.result.kind === 'passed' ? undefined : ended };
    for (const delivery of deliveriesOf(child))
      if (delivery.messages.length > 0) found.reports.push({ type: 'delivered', ...delivery, instanceId, child: id });
    task.suspended = { asks: 0, ...task.suspended, ...progress, base, dispatches: dispatch - 1 };
  }

  async function checkAgain(task: Task): Promise<void> {
    const { dispatch: dispatches, child } = await lastDispatch(task);
    const progress = (child?.result as ChildResult | undefined)?.progress;
    const change = changesOf(run, history).findLast((each) => each.task === task.id);
    task.state = 'ready';
    if (progress) {
      const { base, promptInput } = child?.input as AttemptInput;
      const kept = promptInput.task.spec === task.spec ? progress : withNewSpec(progress);
      task.suspended = { ...kept, base, dispatches, asks: 0 };
    } else if (change) {
      // Its history has expired, and with it the number of its last step. So it goes on in a new folder.
      task.attempts++;
      const thread = { steps: 0, edits: change.revision };
      task.suspended = { thread, written: true, base: change.base, dispatches: 0, asks: 0 };
    }
  }
}

function stagesAtCut(
  { children = [], queue = [] }: SavedEpic,
  { events }: JournalHistory,
): Map<string, 'running' | 'queued'> {
  const stages = new Map<string, 'running' | 'queued'>(queue.map(({ task }) => [task, 'queued']));
  for (const child of children) if (child.kind === 'attempt') stages.set(child.task, 'running');
  for (const event of events) {
    if (event.type === 'task_dispatched') stages.set(event.task, 'running');
    else if (event.type === 'attempt_passed') stages.set(event.task, 'queued');
    else if (event.type === 'attempt_failed' || event.type === 'attempt_stopped') stages.delete(event.task);
  }
  return stages;
}

function progressOf({ input, activities }: Run): Progress {
  let { thread, written } = (input as AttemptInput).progress;
  for (const activity of activities) {
    const step = activity.args.map((arg) => (arg as { step?: Step } | null)?.step).find(Boolean);
    const edits = (activity.result as { fixed?: Revision } | null | undefined)?.fixed ?? thread.edits;
    if (step) thread = { ...thread, steps: stepNumber(step), edits };
    if (activity.name !== 'turn') continue;

    const { request, result } = turnOf(activity);
    thread = duringTurn(thread, request);
    written = result?.end.kind === 'finished' && !result.unstored && !/ask|blocked/.test(result.end.marker?.kind ?? '');
    // A turn that failed, asks or is blocked stays pending, so that the new run reads that from its saved result.
    const isActedOn = written || activity !== activities.findLast(({ name }) => name === 'turn');
    if (result && (isActedOn || !ranToItsEnd(result))) thread = afterTurn(thread, result);
  }
  return { thread, written };
}

/** The child may not have reported these to its epic yet. */
function* deliveriesOf({ activities }: Run): Generator<{ tier: 'A' | 'B'; messages: string[] }> {
  for (const { request, result } of activities.filter(({ name }) => name === 'turn').map(turnOf)) {
    yield { tier: 'A', messages: result?.steered ?? [] };
    if (result?.end.kind === 'finished') yield { tier: 'B', messages: request.messages.map(({ id }) => id) };
  }
}
