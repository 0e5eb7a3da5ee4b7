// The architect looks at a task that failed. It only proposes; the epic checks the proposal again and applies it.
import type { ChildResult, ReplanInput } from '../../contract.ts';
import { activities, signed } from '../../shared/activities.ts';
import { ChildRun } from '../../shared/child-run.ts';
import { Conversation } from '../../shared/conversation.ts';

export async function replan(payload: ReplanInput | null): Promise<ChildResult> {
  const input = signed(payload);
  const { promptInput, base, agent, policy, epic } = input;
  const { task, graph } = promptInput;
  const grant = { mayTouch: task.may_touch, maxFiles: task.maxFiles, agents: policy.agents.map(({ name }) => name) };
  const childRun = new ChildRun(input);

  return childRun.run(async () => {
    const conversation = new Conversation({
      ...childRun.conversationOptions(agent),
      identity: { epic, task: task.id },
    });
    const answer = await conversation.consult(promptInput, base, (message) =>
      activities(`${task.id}: check the new plan`).parseReplan(message, grant, task.id, graph),
    );
    return answer.ok ? { kind: 'replanned', ...answer.value } : { kind: 'replanned', actions: [], error: answer.error };
  });
}
