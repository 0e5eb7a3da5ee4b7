// What `fleet pr` asks before it pushes a head that is not signed off. It moves no branch, so it needs no barrier.
import { condition } from '@temporalio/workflow';
import type { CommandResult, PushCommand } from '../../../lib/domain/commands.ts';
import { pushPrepared } from '../../../lib/domain/epic/transitions.ts';
import { faultOf } from '../../shared/activities.ts';
import type { Epic } from '../epic.ts';
import { flagChangedExpectations } from '../review/base-tests.ts';

export async function preparePushes(epic: Epic): Promise<never> {
  const { state } = epic;
  for (;;) {
    await condition(() => state.pushes.length > 0);
    await epic.background.add(async () => {
      for (const { id, command } of state.pushes) {
        epic.inbox.answer(id, await prepare(epic, command));
        epic.apply(pushPrepared);
      }
    });
  }
}

async function prepare(epic: Epic, command: PushCommand): Promise<CommandResult> {
  try {
    await flagChangedExpectations(epic, command);
    return {};
  } catch (error) {
    const { reason, hint } = faultOf(error);
    return { refused: reason, hint };
  }
}
