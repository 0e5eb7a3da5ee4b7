// Before any task runs. Each step returns at once if an earlier run of the workflow has taken it.
import type { PromptInput } from '../../../lib/domain/prompt-input.ts';
import type { BlobId } from '../../../lib/domain/ids.ts';
import type { Parsed } from '../../../lib/domain/epic/reviews.ts';
import { newTask } from '../../../lib/domain/task/task.ts';
import { hintForRedBase } from '../../../lib/domain/epic/red-base-hint.ts';
import { supervisorActivities, needsUser } from '../../shared/activities.ts';
import type { Epic } from '../epic.ts';
import { waveGate } from '../barrier/wave-gate.ts';

/** No money is spent on an epic whose gates could never pass. */
export async function checkBase(epic: Epic): Promise<void> {
  const { state } = epic;
  if (state.phase !== 'base') return;
  await epic.persist(async () => {
    const head = await supervisorActivities('Copy the base').fetchCommit(epic.job('base'), state.base.commit);
    epic.set({ head });
    const red = state.redBase ? undefined : await waveGate(epic, head, 'base');
    if (!red) return epic.set({ phase: state.planned ? 'building' : 'framing' });
    const reason = `The base is red, so no agent was started. ${red.reason}`;
    epic.set({ ending: { state: 'failed', reason, next: hintForRedBase(red) } });
  });
}

/** Approval has no deadline and no default. Only `fleet approve` leads out of here. */
export async function frameUntilApproved(epic: Epic): Promise<void> {
  const { state } = epic;
  const isPending = (): boolean => state.phase === 'framing' || state.phase === 'approval';
  while (isPending()) {
    if (state.phase === 'framing') await epic.persist(() => frame(epic));
    await epic.until(() => state.phase !== 'approval');
  }
}

async function frame(epic: Epic): Promise<void> {
  const { goal, rejected } = epic.state;
  const promptInput = { kind: 'frame' as const, goal, rejected, inventory: await inventoryOf(epic) };
  const framing = await askArchitect(epic, promptInput, (message) =>
    supervisorActivities('Read the framing').parseFraming(message),
  );
  epic.set({ framing, phase: 'approval' });
}

export async function decompose(epic: Epic): Promise<void> {
  const { state } = epic;
  const { phase, goal, framing } = state;
  if (phase !== 'planning' || !framing) return;
  await epic.persist(async () => {
    const { maxFiles, agents } = state.policy;
    const grant = {
      mayTouch: framing.may_touch,
      maxFiles: framing.max_files ?? maxFiles,
      agents: agents.map(({ name }) => name),
    };
    const promptInput = { kind: 'decompose' as const, goal, framing, inventory: await inventoryOf(epic) };
    const drafts = await askArchitect(epic, promptInput, (message) =>
      supervisorActivities('Check the task tree').parseTaskTree(message, grant),
    );
    const added = epic.graph.add(drafts.map((draft) => newTask(draft, { specBy: 'architect' })));
    epic.record({ type: 'tasks_planned', tasks: added.length });
    epic.set({ phase: 'building' });
  });
}

async function inventoryOf(epic: Epic): Promise<BlobId> {
  const { state } = epic;
  return (state.inventory ??= await supervisorActivities('Take an inventory').describeRepository(
    epic.job('base'),
    state.head.commit,
  ));
}

async function askArchitect<T>(
  epic: Epic,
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
