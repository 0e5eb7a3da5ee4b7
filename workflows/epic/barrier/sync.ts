// Merges the base into the epic. It is gated like a wave.
import type { Merged } from '../../../activities/vcs.ts';
import { commitMessage, signoffOf } from '../../../lib/domain/attempt/commit-message.ts';
import { withAllowance } from '../../../lib/domain/attempt/permission.ts';
import type { CommandResult } from '../../../lib/domain/commands.ts';
import type { PendingSync } from '../../../lib/domain/epic/state.ts';
import { syncSaved } from '../../../lib/domain/epic/transitions.ts';
import { epicBranch, refName } from '../../../lib/domain/ids.ts';
import { activities } from '../../shared/activities.ts';
import type { BarrierContext } from './context.ts';
import { MergeResolution } from './merge-resolution.ts';
import { publish } from './publish.ts';

function messageOf({ state }: BarrierContext): string {
  return commitMessage(`Merge ${refName(state.base.ref)} into ${epicBranch(state.id)}`, {
    'Fleet-Epic': state.id,
    ...signoffOf(state.policy.commits),
  });
}

export function mergeBase(epic: BarrierContext, base: string): Promise<Merged> {
  const sides = { head: epic.state.head.commit, base, since: epic.state.base.commit };
  return activities('Merge the base').mergeBase(epic.job('barrier'), sides, messageOf(epic));
}

export async function sync(epic: BarrierContext, command: { base: string; allow?: boolean }): Promise<CommandResult> {
  const { state } = epic;
  const held = state.pendingSync;
  const wasInterrupted = held?.base === command.base && !held.wanted;
  if (!command.allow) return mergeAndPublish(epic, command.base, wasInterrupted ? held : undefined);
  if (!held?.wanted) return { refused: 'No merge waits for permission.', hint: `fleet sync ${state.id}` };
  return mergeAndPublish(epic, held.base, { ...held, allowed: withAllowance(held.allowed, held.wanted) });
}

/** @param earlier A resolution of the same merge, which is kept even if the head has moved since. */
async function mergeAndPublish(epic: BarrierContext, base: string, earlier?: PendingSync): Promise<CommandResult> {
  const { state } = epic;
  if (base === state.base.commit) return { note: 'The epic already holds all of the base.' };
  const allowed = earlier?.allowed;
  const first = await mergeBase(epic, base);
  const start =
    earlier &&
    (await activities('Reuse the resolved merge').reuseResolution(epic.job('barrier'), first, earlier.resolved));
  const result = await new MergeResolution(epic, { base, first, allowed }, messageOf(epic)).run(start ?? first);
  if (result.kind === 'failed') {
    epic.apply(syncSaved, undefined);
    return {
      refused: `The base could not be merged in, and nothing has moved. ${result.reason}`,
      hint: `You can merge it into ${epicBranch(state.id)} yourself. Fleet gates your commit and goes on from it.`,
    };
  }
  const { revision } = result.resolved;
  const held = { base, resolved: revision.commit, allowed };
  if (result.kind === 'permission') {
    const { reason, allowance } = result.request;
    epic.apply(syncSaved, { ...held, wanted: allowance });
    return {
      refused: `The agent's merge needs your permission, and nothing has moved.\n${reason}`,
      hint: `Send it on as it is: fleet sync ${state.id} --allow`,
    };
  }

  const isPublished = await publish(epic, {
    to: revision,
    landed: [],
    base: { ...state.base, commit: base, rewritten: state.base.rewritten || first.rewritten },
    flags: result.flags,
  });
  return isPublished ? {} : mergeAndPublish(epic, base, held);
}
