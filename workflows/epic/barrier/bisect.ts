// Finds the change that turned a wave red.
import { gateLimit, hasSlowSuite } from '../../../lib/domain/epic/speculation.ts';
import type { StackEntry } from '../../../lib/domain/epic/state.ts';
import type { Red } from '../../../lib/domain/policy.ts';
import { needsUser } from '../../shared/activities.ts';
import { awaitAll } from '../../shared/child-run.ts';
import type { BarrierContext } from './context.ts';
import { confirmRed, runGates, waveGate } from './wave-gate.ts';

type Blame = Red & { culprit: StackEntry };

/**
 * The bisect walk. It goes up from the bottom, since one change can hide another's fault, and so halving can miss.
 * Behind a slow suite it probes as many changes at once as the machine has room for, and runs a red one again alone.
 */
export async function firstRed(epic: BarrierContext, stack: StackEntry[], top: Blame): Promise<Blame> {
  const width = hasSlowSuite(epic.state) ? gateLimit(epic.state) : 1;
  const suspects = stack.slice(0, -1);
  for (let start = 0; start < suspects.length; start += width) {
    const batch = suspects.slice(start, start + width);
    const probe = ({ revision, change }: StackEntry): Promise<Red | undefined> =>
      runGates(epic, revision, 'bisect', { task: change.task });
    const probed = await awaitAll(batch.map(probe));
    for (const [index, entry] of batch.entries()) {
      const again = (): Promise<Red | undefined> => probe(entry);
      // A suite that was red only beside others need not be flaky.
      const red = await (batch.length > 1
        ? probed[index] && again()
        : confirmRed(epic, entry.revision, probed[index], again));
      if (red) return { culprit: entry, ...red };
    }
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
