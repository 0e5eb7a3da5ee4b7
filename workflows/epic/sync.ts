// Merges the base into the epic. It is gated like a wave.
import type { Merged } from '../../activities/branch.ts';
import type { Outcome } from '../../lib/core/commands.ts';
import { commitMessage, signoffOf } from '../../lib/core/commit-message.ts';
import { epicBranch, refName } from '../../lib/core/ids.ts';
import { withAllowance } from '../../lib/domain/permission.ts';
import { atHome } from '../shared/effects.ts';
import { advance } from './branch.ts';
import type { Epic } from './epic.ts';
import { MergeResolution } from './merge-resolution.ts';

function messageOf({ state }: Epic): string {
  return commitMessage(`Merge ${refName(state.base.ref)} into ${epicBranch(state.id)}`, {
    'Fleet-Epic': state.id,
    ...signoffOf(state.policy.commits),
  });
}

export function mergeBase(epic: Epic, base: string): Promise<Merged> {
  const sides = { head: epic.state.head.commit, base, since: epic.state.base.commit };
  return atHome('Merge the base').merge(epic.job('barrier'), sides, messageOf(epic));
}

export async function sync(epic: Epic, command: { base: string; allow?: boolean }): Promise<Outcome> {
  const { state } = epic;
  const held = command.allow && state.heldSync?.head === state.head.commit ? state.heldSync : undefined;
  if (command.allow && !held)
    return { refused: `No merge into the present head waits for permission.`, hint: `fleet sync ${state.id}` };
  const { base } = held ?? command;
  if (base === state.base.commit) return { note: 'The epic already holds all of the base.' };

  const first = held?.first ?? (await mergeBase(epic, base));
  const head = state.head.commit;
  const resolution = new MergeResolution(epic, { base, first, allowed: held?.allowed }, messageOf(epic));
  const result = await resolution.run(held?.resolved ?? first);
  if (result.kind === 'failed') {
    return {
      refused: `The base could not be merged in, and nothing has moved. ${result.reason}`,
      hint: `You can merge it into ${epicBranch(state.id)} yourself. Fleet gates your commit and goes on from it.`,
    };
  }
  const { resolved } = result;
  if (result.kind === 'permission') {
    const { reason, allowance } = result.request;
    epic.set({ heldSync: { head, base, first, resolved, allowed: withAllowance(held?.allowed, allowance) } });
    return {
      refused: `The agent's merge needs your permission, and nothing has moved.\n${reason}`,
      hint: `Send it on as it is: fleet sync ${state.id} --allow`,
    };
  }

  const moved = await advance(epic, {
    to: resolved.revision,
    landed: [],
    base: { ...state.base, commit: base, rewritten: state.base.rewritten || first.rewritten },
    flags: result.flags,
  });
  return moved ? {} : sync(epic, { base });
}
