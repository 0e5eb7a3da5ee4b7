// The reconcile barrier: the only way onto the epic branch for a task.
//
// 1. A wave's changes are stacked on the head, in dispatch order. One that conflicts is turned away.
// 2. The top of the stack is gated. If it is green, that very commit is published, and only then are its tasks done.
// 3. If it is red and the head is red too, nobody is to blame, and the epic pauses.
// 4. Otherwise the first red change is turned away, those above it are stacked again, and it goes on from 2.
import type { BlobId, Revision } from '../../lib/core/ids.ts';
import type { Red } from '../../lib/core/policy.ts';
import { MAX_GENERATIONS } from '../../lib/core/reviews.ts';
import { noStrikes } from '../../lib/core/task.ts';
import { atHome, halt } from '../shared/effects.ts';
import { advance } from './branch.ts';
import type { Epic } from './epic.ts';
import { type Candidate, isRepairing } from './state.ts';
import { waveGate } from './wave-gate.ts';

export interface Rejection {
  trigger: 'conflict' | 'bisect';
  paths: string[];
  reason: string;
}

type Reject = (candidate: Candidate, rejection: Rejection) => void;

/** A change, as it is on top of those before it. */
interface Link {
  candidate: Candidate;
  revision: Revision;
}

/** Changes stacked on a commit, with the wave gate running on their top. It decides nothing, so it may be thrown away. */
export interface Trial {
  onto: Revision;
  chain: Link[];
  conflicts: { candidate: Candidate; paths: string[] }[];
  red: Promise<Red | undefined>;
  /** The config whose gates judge it. */
  settings: BlobId;
}

export const topOf = ({ onto, chain }: Pick<Trial, 'onto' | 'chain'>): Revision => chain.at(-1)?.revision ?? onto;

/** @param below Changes that are stacked on `onto` already. */
export async function tryOn(epic: Epic, onto: Revision, candidates: Candidate[], below: Link[] = []): Promise<Trial> {
  const chain = [...below];
  const conflicts: Trial['conflicts'] = [];
  for (const candidate of candidates) {
    const { commit } = topOf({ onto, chain });
    const rebased =
      candidate.base === commit
        ? ({ ok: true, revision: candidate.revision } as const)
        : await atHome(`${candidate.task}: rebase`).rebase(epic.job('barrier'), candidate.revision.commit, commit);
    if (rebased.ok) chain.push({ candidate, revision: rebased.revision });
    else conflicts.push({ candidate, paths: rebased.conflicts });
  }
  const top = chain.at(-1);
  const red = Promise.resolve(top && waveGate(epic, top.revision, 'wave', { task: top.candidate.task }));
  // Whoever uses the trial meets its fault.
  red.catch(() => undefined);
  return { onto, chain, conflicts, red, settings: epic.state.settings };
}

/**
 * @param trial The wave, tried on the head.
 * @returns False if a person's commits on the branch got there first. Then the wave has to be stacked on those.
 */
export async function reconcile(epic: Epic, trial: Trial, reject: Reject): Promise<boolean> {
  let headIsCleared = isRepairing(epic.state);
  for (;;) {
    const { onto, chain, conflicts } = trial;
    for (const { candidate, paths } of conflicts) {
      const reason = `It conflicts with work that landed first, in: ${paths.slice(0, 20).join(', ')}`;
      reject(candidate, { trigger: 'conflict', paths, reason });
    }
    const [top, red] = [chain.at(-1), await trial.red];
    if (!top) return true;
    if (trial.settings !== epic.state.settings) {
      trial = await tryOn(epic, onto, [], chain);
      continue;
    }
    if (!red) {
      const tasks = chain.map(({ candidate }) => candidate.task).join(', ');
      return advance(epic, top.revision, tasks, () => chain.forEach((link) => markDone(epic, link)));
    }

    if (!headIsCleared) await requireGreenHead(epic);
    headIsCleared = true;
    const { culprit, reason } = await firstRed(epic, chain, { culprit: top, ...red });
    reject(culprit.candidate, { trigger: 'bisect', paths: culprit.candidate.files, reason });
    const index = chain.indexOf(culprit);
    const above = chain.slice(index + 1).map(({ candidate }) => candidate);
    trial = await tryOn(epic, onto, above, chain.slice(0, index));
  }
}

type Blame = Red & { culprit: Link };

/** The bisect walk. It goes up from the bottom, since one change can hide another's fault, and so halving can miss. */
async function firstRed(epic: Epic, chain: Link[], top: Blame): Promise<Blame> {
  for (const link of chain.slice(0, -1)) {
    const red = await waveGate(epic, link.revision, 'bisect', { task: link.candidate.task });
    if (red) return { culprit: link, ...red };
  }
  return top;
}

async function requireGreenHead(epic: Epic): Promise<void> {
  const red = await waveGate(epic, epic.state.head, 'head', { afresh: true });
  if (red) throw halt({ reason: `The epic head was green and is red now, so no task is to blame. ${red.reason}` });
}

function markDone(epic: Epic, { candidate, revision: { commit } }: Link): void {
  const { state, board } = epic;
  const task = board.get(candidate.task);
  const { id, title, spec, generation = 0 } = task;
  const { wave } = state;
  state.queue = state.queue.filter((other) => other !== candidate);
  board.update(task, { state: 'done', commit, wave, reason: '', strikes: noStrikes(), setback: undefined });
  epic.record({ type: 'task_landed', task: id, commit, wave });
  if (state.policy.reviewers.length > 0 && generation < MAX_GENERATIONS) {
    state.unreviewed.push({ task: id, title, commit, spec, generation });
  }
}
