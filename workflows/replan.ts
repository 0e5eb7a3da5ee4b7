// The architect looks at a task that failed. It only proposes; the epic checks the proposal again and applies it.
import type { ChildResult, ReplanInput } from './contract.ts';
import { Conversation } from './shared/conversation.ts';
import { supervisorActivities, signed } from './shared/effects.ts';
import { ChildRun } from './shared/errand.ts';

export async function replan(input: ReplanInput | null): Promise<ChildResult> {
  const order = signed(input);
  const { brief, base, agent, policy, epic } = order;
  const { task, board } = brief;
  const grant = { mayTouch: task.may_touch, maxFiles: task.maxFiles, agents: policy.agents.map(({ name }) => name) };
  const errand = new ChildRun(order);

  return errand.run(async () => {
    const conversation = new Conversation({ ...errand.conversationOptions(agent), identity: { epic, task: task.id } });
    const answer = await conversation.consult(brief, base, (message) =>
      supervisorActivities(`${task.id}: check the new plan`).parseReplan(message, grant, task.id, board),
    );
    return answer.ok ? { kind: 'replanned', ...answer.value } : { kind: 'replanned', actions: [], error: answer.error };
  });
}
