// The barrier, which is a merge queue: the only way onto the epic branch for a task.
//
// 1. A wave's changes are stacked on the head, in order. One that git cannot merge is set aside.
// 2. The top of the stack is gated. If it is green, that very commit is published, and only then are its tasks done.
// 3. If it is red and the head is red too, nobody is to blame, and the epic pauses.
// 4. Otherwise the first red change is set aside, the rest are stacked again, and it goes on from 2.
// 5. What was set aside is demoted only when the rest has landed, so never for a change that does not land.
// 6. A change that was built on another is never stacked without it.
import { heldChecks } from '../../../lib/domain/epic/checks.ts';
import { isRepairing, type QueuedChange, type StackEntry } from '../../../lib/domain/epic/state.ts';
import { culpritFound } from '../../../lib/domain/epic/transitions.ts';
import type { BlobId, Revision } from '../../../lib/domain/ids.ts';
import type { Red } from '../../../lib/domain/policy.ts';
import { firstRed, requireGreenHead } from './bisect.ts';
import { updateChecks } from './checks.ts';
import type { BarrierContext } from './context.ts';
import { returnOutdated } from './outdated.ts';
import { publish } from './publish.ts';
import { type Beneath, type Stack, stackChanges } from './stack.ts';
import { waveGate } from './wave-gate.ts';

export interface Demotion {
  trigger: 'conflict' | 'bisect';
  paths: string[];
  reason: string;
}

interface SetAside {
  change: QueuedChange;
  reason: string;
  /** It was red on top of these, so it is tried again if one of them leaves the wave. */
  beneath: StackEntry[];
}

type Demote = (change: QueuedChange, demotion: Demotion) => void;

/** A stack with the wave gate running on its top. It decides nothing, so it may be thrown away. */
export interface SpeculativeWave extends Stack {
  red: Promise<Red | undefined>;
  /** The config whose gates judge it. */
  settings: BlobId;
}

export async function stackAndGate(
  epic: BarrierContext,
  onto: Revision,
  changes: QueuedChange[],
  beneath?: Beneath,
): Promise<SpeculativeWave> {
  const stacked = await stackChanges(epic, onto, changes, beneath);
  const top = stacked.stack.at(-1);
  const red = Promise.resolve(top && waveGate(epic, top.revision, 'wave', { task: top.change.task }));
  // A fault is thrown to whoever uses the wave, and to nobody if it is thrown away.
  red.catch(() => undefined);
  return { ...stacked, red, settings: epic.state.settings };
}

/**
 * @param wave The wave, tried on the head.
 * @returns False if a person's commits on the branch got there first. Then the wave has to be stacked on those.
 */
export async function reconcile(epic: BarrierContext, wave: SpeculativeWave, demote: Demote): Promise<boolean> {
  const { settings } = wave;
  let headIsCleared = isRepairing(epic.state);
  let culprits: SetAside[] = [];
  const takeOut = (changes: QueuedChange[]): Promise<SpeculativeWave> => {
    const isCleared = ({ beneath }: SetAside): boolean => beneath.some(({ change }) => changes.includes(change));
    const cleared = culprits.filter(isCleared).map(({ change }) => change);
    culprits = culprits.filter((culprit) => !isCleared(culprit));
    return restack(epic, wave, changes, cleared);
  };
  for (;;) {
    const top = wave.stack.at(-1);
    await updateChecks(epic);
    // A check may have turned green on the head since the wave's gate began. Nothing else runs a second time.
    const isHolding = top && wave.settings === epic.state.settings && heldChecks(epic.state.checks).length > 0;
    const red =
      (await wave.red) ??
      (isHolding ? await waveGate(epic, top.revision, 'wave', { task: top.change.task }) : undefined);
    const outdated = returnOutdated(
      epic,
      wave.stack.map(({ change }) => change),
    );
    if (settings !== epic.state.settings || wave.settings !== settings) {
      // What was found out about the head and the culprits does not hold under another config.
      const setAside = culprits.map(({ change }) => change);
      return reconcile(epic, await restack(epic, wave, outdated, setAside), demote);
    } else if (outdated.length > 0) {
      wave = await takeOut(outdated);
    } else if (top && red) {
      if (!headIsCleared) await requireGreenHead(epic);
      headIsCleared = true;
      const { culprit, reason } = await firstRed(epic, wave.stack, { culprit: top, ...red });
      epic.apply(culpritFound);
      const beneath = wave.stack.slice(0, wave.stack.indexOf(culprit));
      wave = await takeOut([culprit.change]);
      culprits.push({ change: culprit.change, reason, beneath });
    } else {
      if (top && !(await publish(epic, { to: top.revision, landed: wave.stack }))) return false;
      for (const { change, reason } of culprits) demote(change, { trigger: 'bisect', paths: change.files, reason });
      for (const conflict of wave.conflicts) demote(...conflictOf(conflict));
      return true;
    }
  }
}

/** Stacks a wave again without some of its changes. One that conflicted gets another try, and so does each of `again`. */
function restack(
  epic: BarrierContext,
  { onto, stack, conflicts }: SpeculativeWave,
  without: QueuedChange[],
  again: QueuedChange[],
): Promise<SpeculativeWave> {
  const first = stack.findIndex(({ change }) => without.includes(change));
  const below = first === -1 ? stack : stack.slice(0, first);
  const rest = [...stack.slice(below.length), ...conflicts].map(({ change }) => change);
  const changes = [...rest, ...again].filter((change) => !without.includes(change)).sort((a, b) => a.order - b.order);
  return stackAndGate(epic, onto, changes, { below });
}

function conflictOf({ change, paths }: SpeculativeWave['conflicts'][number]): [QueuedChange, Demotion] {
  const reason = `It conflicts with work that landed first, in: ${paths.slice(0, 20).join(', ')}`;
  return [change, { trigger: 'conflict', paths, reason }];
}
