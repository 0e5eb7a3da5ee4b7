// Merges the base, or a push to the pull request, into the epic. It is gated like a wave.
import type { Merged } from '../../../activities/vcs.ts';
import { commitMessage, signoffOf } from '../../../lib/domain/attempt/commit-message.ts';
import { withAllowance } from '../../../lib/domain/attempt/permission.ts';
import { type CommandResult, type Incoming, isRefusal } from '../../../lib/domain/commands.ts';
import { isUnmergeable, type PendingSync } from '../../../lib/domain/epic/state.ts';
import { syncFailed, syncSaved } from '../../../lib/domain/epic/transitions.ts';
import { epicBranch, refName } from '../../../lib/domain/ids.ts';
import { activities } from '../../shared/activities.ts';
import type { BarrierContext } from './context.ts';
import { MergeResolution } from './merge-resolution.ts';
import { publish } from './publish.ts';
import { waveGate } from './wave-gate.ts';

function messageOf({ state }: BarrierContext, { isPush, remote }: Incoming): string {
  const branch = epicBranch(state.id);
  const theirs = [remote, isPush ? branch : refName(state.base.ref)].filter(Boolean).join('/');
  return commitMessage(`Merge ${theirs} into ${branch}`, {
    'Fleet-Epic': state.id,
    ...signoffOf(state.policy.commits),
  });
}

export function mergeIn(epic: BarrierContext, incoming: Incoming): Promise<Merged> {
  const { head, base } = epic.state;
  const sides = { head: head.commit, base: incoming.base, since: incoming.isPush ? undefined : base.commit };
  const summary = incoming.isPush ? 'Merge the push' : 'Merge the base';
  return activities(summary).mergeBase(epic.job('barrier'), sides, messageOf(epic, incoming));
}

export async function sync(epic: BarrierContext, command: Incoming & { allow?: boolean }): Promise<CommandResult> {
  const { state } = epic;
  const held = state.pendingSync;
  const wasInterrupted = held?.base === command.base && !held.wanted;
  if (!command.allow) return mergeAndPublish(epic, command, wasInterrupted ? held : undefined);
  if (!held?.wanted) return { refused: 'No merge waits for permission.', hint: `fleet sync ${state.id}` };
  return mergeAndPublish(epic, held, { ...held, allowed: withAllowance(held.allowed, held.wanted) });
}

/** A merge that no person asked for. If it fails they are told, and the epic goes on without it. */
export async function syncUnasked(epic: BarrierContext, incoming: Incoming): Promise<void> {
  const { state } = epic;
  if (isUnmergeable(state, incoming)) return;
  const result = await sync(epic, incoming);
  if (!isRefusal(result)) return;
  const again = incoming.isPush ? `fleet pr ${state.id}` : `fleet sync ${state.id}`;
  const next = state.pendingSync?.wanted ? `fleet sync ${state.id} --allow` : again;
  epic.record({ type: 'sync_failed', commit: incoming.base, reason: result.refused, next });
}

/** @param earlier A resolution of the same merge, which is kept even if the head has moved since. */
async function mergeAndPublish(
  epic: BarrierContext,
  { base, isPush, remote }: Incoming,
  earlier?: PendingSync,
): Promise<CommandResult> {
  const { state } = epic;
  const incoming = { base, isPush, remote };
  if (base === state.base.commit) return { note: 'The epic already holds all of the base.' };
  if (isPush && (await fastForward(epic, base))) return {};
  const allowed = earlier?.allowed;
  const first = await mergeIn(epic, incoming);
  const isHeld = first.revision.commit === state.head.commit;
  const taken = isPush
    ? { pushed: base }
    : { base: { ...state.base, commit: base, remote, rewritten: state.base.rewritten || first.rewritten } };
  if (isHeld) return (await publish(epic, { to: state.head, landed: [], ...taken })) ? {} : sync(epic, incoming);

  const start =
    earlier &&
    (await activities('Reuse the resolved merge').reuseResolution(epic.job('barrier'), first, earlier.resolved));
  const resolution = new MergeResolution(epic, { incoming, first, allowed }, messageOf(epic, incoming));
  const result = await resolution.run(start ?? first);
  if (result.kind !== 'green') epic.apply(syncFailed, incoming);
  if (result.kind === 'failed') {
    epic.apply(syncSaved, undefined);
    return {
      refused: `${isPush ? 'The push' : 'The base'} could not be merged in, and nothing has moved. ${result.reason}`,
      hint: `You can merge it into ${epicBranch(state.id)} yourself. Fleet gates your commit and goes on from it.`,
    };
  }
  const { revision } = result.resolved;
  const held = { ...incoming, resolved: revision.commit, allowed };
  if (result.kind === 'permission') {
    const { reason, allowance } = result.request;
    epic.apply(syncSaved, { ...held, wanted: allowance });
    return {
      refused: `The agent's merge needs your permission, and nothing has moved.\n${reason}`,
      hint: `Send it on as it is: fleet sync ${state.id} --allow`,
    };
  }

  const isPublished = await publish(epic, { to: revision, landed: [], flags: result.flags, ...taken });
  return isPublished ? {} : mergeAndPublish(epic, incoming, held);
}

/** A push that is on top of the head, and green, needs no merge commit. */
async function fastForward(epic: BarrierContext, pushed: string): Promise<boolean> {
  const to = await activities('Copy the push').fetchDescendant(epic.job('barrier'), pushed, epic.state.head.commit);
  return !!to && !(await waveGate(epic, to, 'adopt')) && publish(epic, { to, landed: [], pushed });
}
