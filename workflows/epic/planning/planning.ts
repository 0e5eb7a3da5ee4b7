// From a goal to tasks. Each step returns at once if an earlier run of the workflow has taken it.
import { condition, uuid4 } from '@temporalio/workflow';
import { MAX_QUESTIONS } from '../../../lib/domain/epic/reviews.ts';
import { goalContextOf } from '../../../lib/domain/epic/state.ts';
import { framed, inventoryTaken, tasksPlanned } from '../../../lib/domain/epic/transitions.ts';
import { architectNode, type BlobId } from '../../../lib/domain/ids.ts';
import { newAsk, newToken } from '../../../lib/domain/messages.ts';
import { newTask } from '../../../lib/domain/task/task.ts';
import { activities } from '../../shared/activities.ts';
import { architectFor, valueOf } from './architect.ts';
import type { PlanningContext } from './context.ts';

/**
 * Approval has no deadline and no default. Only `fleet approve` leads out of here.
 * @param updateChecks Runs new checks on the base, so that the person sees which of them prove nothing.
 */
export async function frameUntilApproved(epic: PlanningContext, updateChecks: () => Promise<void>): Promise<void> {
  const { state } = epic;
  const isUntried = (): boolean => state.checks.some(({ onBase }) => !onBase);
  while (state.phase === 'framing' || state.phase === 'approval') {
    if (state.phase === 'framing') await epic.runToEnd(() => frame(epic));
    if (isUntried()) await epic.runToEnd(updateChecks);
    await epic.until(() => state.phase !== 'approval' || isUntried());
  }
}

async function frame(epic: PlanningContext): Promise<void> {
  const { state, mailbox } = epic;
  const node = architectNode(state.id);
  const about = { ...goalContextOf(state), rejected: state.rejected, inventory: await inventoryOf(epic) };
  const conversation = architectFor(epic, epic.newJob('frame'), mailbox.queueOf(node));
  for (;;) {
    await condition(() => !mailbox.blockingAsk(node));
    const earlier = mailbox.messages(node, 'delivered');
    const mayAsk =
      [...earlier, ...mailbox.messages(node, 'queued')].filter(({ answers }) => answers).length < MAX_QUESTIONS;
    const answer = await conversation.consult(
      { kind: 'frame', ...about, earlier, mayAsk },
      state.head.commit,
      (message) => activities('Read the framing').parseFraming(message),
    );
    if (answer.question) mailbox.open(newAsk(newToken(uuid4()), node, answer.question, true, Date.now()));
    else {
      const { checks, ...framing } = valueOf(epic, 'frame', answer);
      mailbox.close(node);
      return epic.apply(framed, framing, checks);
    }
  }
}

export async function decompose(epic: PlanningContext): Promise<void> {
  const { state } = epic;
  const { phase, framing } = state;
  if (phase !== 'planning' || !framing) return;
  await epic.runToEnd(async () => {
    const { maxFiles, agents } = state.policy;
    const grant = {
      mayTouch: framing.may_touch,
      maxFiles: framing.max_files ?? maxFiles,
      agents: agents.map(({ name }) => name),
    };
    const promptInput = {
      kind: 'decompose' as const,
      ...goalContextOf(state),
      framing,
      inventory: await inventoryOf(epic),
    };
    const answer = await architectFor(epic, epic.newJob('decompose')).consult(
      promptInput,
      state.head.commit,
      (message) => activities('Check the task tree').parseTaskTree(message, grant),
    );
    const drafts = valueOf(epic, 'decompose', answer);
    const added = epic.graph.add(drafts.map((draft) => newTask(draft, { specBy: 'architect' })));
    epic.record({ type: 'tasks_planned', tasks: added.length });
    epic.apply(tasksPlanned);
  });
}

async function inventoryOf(epic: PlanningContext): Promise<BlobId> {
  const { state } = epic;
  const inventory =
    state.inventory ??
    (await activities('Describe the repository').describeRepository(epic.job('base'), state.head.commit));
  epic.apply(inventoryTaken, inventory);
  return inventory;
}
