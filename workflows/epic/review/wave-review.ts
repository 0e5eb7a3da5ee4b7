// Wave review runs beside the loop, one review at a time. Its confirmed findings come back as fix-up tasks.
import { attemptsOf, goalContextOf, grantedBy, type Unreviewed } from '../../../lib/domain/epic/state.ts';
import { reviewInterrupted, spent } from '../../../lib/domain/epic/transitions.ts';
import { isSettled, newTask, type Task, type TaskDraft } from '../../../lib/domain/task/task.ts';
import { literalScope } from '../../../lib/globs/scope.ts';
import { titleClosingNothing } from '../../../lib/text/closing-keywords.ts';
import { oneLine } from '../../../lib/text/format.ts';
import type { ChildResult, ReviewInput } from '../../contract.ts';
import type { ReviewContext } from './context.ts';

/** A reviewer is told of no more of the tasks that are still to come. */
const NAMED_PENDING = 100;

export function startReview(epic: ReviewContext): void {
  const { state } = epic;
  const { root, policy, unreviewed, children } = state;
  const [oldest] = unreviewed;
  if (!oldest || !epic.mayStartWork || children.some(({ kind }) => kind === 'review') || !isDue(epic, oldest)) return;

  // A finding does not say which change it is about, so only changes of one generation are read together.
  const landed = unreviewed.filter(({ generation }) => generation === oldest.generation);
  const pending = epic.graph.tasks
    .filter((task) => !isSettled(task))
    .slice(0, NAMED_PENDING)
    .map(({ title }) => title);
  const job = epic.newJob('review');
  const goalContext = goalContextOf(state);
  const input: ReviewInput = {
    root,
    epic: state.id,
    job,
    policy,
    base: state.head.commit,
    goalContext,
    landed,
    pending,
  };
  const summary = oneLine(`Review ${landed.map(({ task }) => task).join(', ')}`, 150);
  epic.children.start(job.folder.replace('/', ':'), summary, { kind: 'review', landed }, input);
}

function isDue(epic: ReviewContext, oldest: Unreviewed): boolean {
  const { state } = epic;
  const lockstep = state.policy.waves.schedule === 'lockstep';
  if (lockstep) return !state.drawn || epic.graph.get(oldest.task).wave !== state.wave;
  const { waves, reviewBatch = waves.size } = state.policy;
  return state.unreviewed.length >= reviewBatch || attemptsOf(state).length + state.queue.length === 0;
}

export function handleReviewResult(epic: ReviewContext, landed: Unreviewed[], { result, spend }: ChildResult): void {
  epic.apply(spent, 'reviewer', spend);
  if (result.kind !== 'reviewed') return epic.apply(reviewInterrupted, landed);
  const generation = (landed[0]?.generation ?? 0) + 1;
  const confirmed = result.confirmed.map(({ title, file, spec, repro }) =>
    addFixUp(epic, { title: `fix: ${title}`, spec, check: repro, scope: file ? [literalScope(file)] : [] }, generation),
  );
  const { found, errors } = result;
  epic.record({ type: 'review_finished', tasks: landed.map(({ task }) => task), found, confirmed, errors });
}

/** @returns The new task's id. */
export function addFixUp(
  epic: ReviewContext,
  { fixes, ...fix }: Pick<Task, 'title' | 'spec' | 'scope' | 'check' | 'fixes'>,
  generation: number,
): string {
  const { graph, state } = epic;
  const { defaults } = state;
  let number = 1;
  while (graph.find(`fix-${number}`)) number++;
  const draft: TaskDraft = {
    ...fix,
    title: titleClosingNothing(fix.title),
    ...{ id: `fix-${number}`, mode: 'auto', state: 'ready', priority: 3, needs: [] },
    ...{ agent: defaults?.agent, tests: defaults?.tests ?? true },
    ...grantedBy(state),
  };
  graph.add([newTask(draft, { generation, specBy: 'review', fixes })]);
  epic.record({ type: 'task_changed', task: draft.id, change: 'added', by: 'review' });
  return draft.id;
}
