// Finds the change that turned a wave red.
import type { StackEntry } from '../../../lib/domain/epic/state.ts';
import type { Red } from '../../../lib/domain/policy.ts';
import { needsUser } from '../../shared/activities.ts';
import type { BarrierContext } from './context.ts';
import { waveGate } from './wave-gate.ts';

type Blame = Red & { culprit: StackEntry };

/** The bisect walk. It goes up from the bottom, since one change can hide another's fault, and so halving can miss. */
export async function firstRed(epic: BarrierContext, stack: StackEntry[], top: Blame): Promise<Blame> {
  for (const entry of stack.slice(0, -1)) {
    const red = await waveGate(epic, entry.revision, 'bisect', { task: entry.change.task });
    if (red) return { culprit: entry, ...red };
  }
  return top;
}

export async function requireGreenHead(epic: BarrierContext): Promise<void> {
  const red = await waveGate(epic, epic.state.head, 'head', { afresh: true });
  if (!red) return;
  throw needsUser({
    reason: `The epic head was green and is red now, so no task is to blame. ${red.reason}`,
    hint:
      red.gate === 'check'
        ? `If that check is unreliable: fleet check edit ${epic.state.id} CHECK --run COMMAND`
        : undefined,
  });
}
