// Stacks the queued changes as soon as they arrive, so that tasks can start on top of them while the barrier is busy.
import { condition } from '@temporalio/workflow';
import { mayStartEarly } from '../../../lib/domain/epic/speculation.ts';
import type { QueuedChange } from '../../../lib/domain/epic/state.ts';
import { landingsExpected } from '../../../lib/domain/epic/transitions.ts';
import type { BarrierContext } from './context.ts';
import { admissible } from './exclusive.ts';
import { stackChanges } from './stack.ts';

export async function stackAhead(epic: BarrierContext): Promise<never> {
  const { state } = epic;
  let seen: Partial<Pick<typeof state, 'head' | 'queue'>> = {};
  const isNew = (): boolean => state.queue !== seen.queue || state.head !== seen.head;
  const mayHoldUp = ({ task }: QueuedChange): boolean => epic.graph.mayHoldUp(epic.graph.get(task));
  for (;;) {
    await condition(() => isNew() && state.queue.some(mayHoldUp) && epic.mayStartWork && mayStartEarly(state));
    const { head, queue } = state;
    seen = { head, queue };
    // A fault is left for the barrier to meet.
    await epic.background.add(async () => {
      const { stack } = await stackChanges(epic, head, admissible(epic));
      const landings = stack.map(({ change, revision }, index) => ({
        task: change.task,
        original: change.revision.commit,
        onto: (stack[index - 1]?.revision ?? head).commit,
        commit: revision.commit,
      }));
      epic.apply(landingsExpected, landings);
    });
  }
}
