// From a goal to tasks. Each step returns at once if an earlier run of the workflow has taken it.
import type { Parsed } from '../../../lib/domain/epic/reviews.ts';
import { framed, inventoryTaken, tasksPlanned } from '../../../lib/domain/epic/transitions.ts';
import type { BlobId } from '../../../lib/domain/ids.ts';
import type { PromptInput } from '../../../lib/domain/prompt-input.ts';
import { newTask } from '../../../lib/domain/task/task.ts';
import { activities, needsUser } from '../../shared/activities.ts';
import type { PlanningContext } from './context.ts';

/** Approval has no deadline and no default. Only `fleet approve` leads out of here. */
export async function frameUntilApproved(epic: PlanningContext): Promise<void> {
  const { state } = epic;
  const isPending = (): boolean => state.phase === 'framing' || state.phase === 'approval';
  while (isPending()) {
    if (state.phase === 'framing') await epic.runToEnd(() => frame(epic));
    await epic.until(() => state.phase !== 'approval');
  }
}

async function frame(epic: PlanningContext): Promise<void> {
  const { goal, rejected } = epic.state;
  const promptInput = { kind: 'frame' as const, goal, rejected, inventory: await inventoryOf(epic) };
  const framing = await askArchitect(epic, promptInput, (message) =>
    activities('Read the framing').parseFraming(message),
  );
  epic.apply(framed, framing);
}

export async function decompose(epic: PlanningContext): Promise<void> {
  const { state } = epic;
  const { phase, goal, framing } = state;
  if (phase !== 'planning' || !framing) return;
  await epic.runToEnd(async () => {
    const { maxFiles, agents } = state.policy;
    const grant = {
      mayTouch: framing.may_touch,
      maxFiles: framing.max_files ?? maxFiles,
      agents: agents.map(({ name }) => name),
    };
    const promptInput = { kind: 'decompose' as const, goal, framing, inventory: await inventoryOf(epic) };
    const drafts = await askArchitect(epic, promptInput, (message) =>
      activities('Check the task tree').parseTaskTree(message, grant),
    );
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

async function askArchitect<T>(
  epic: PlanningContext,
  promptInput: PromptInput,
  read: (message: BlobId) => Promise<Parsed<T>>,
): Promise<T> {
  const { policy, head } = epic.state;
  const agent = policy.architect ?? policy.worker;
  const answer = await epic
    .conversation('architect', agent, epic.newJob(promptInput.kind))
    .consult(promptInput, head.commit, read);
  if (!answer.ok)
    throw needsUser({ reason: `The architect, ${agent}, could not ${promptInput.kind} the goal. ${answer.error}` });
  return answer.value;
}
