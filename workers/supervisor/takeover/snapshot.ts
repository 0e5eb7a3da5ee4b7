// The last state of a run, read from its checkpoints. This reads every version from 1 on, so it knows next to nothing
// of the state's shape: only that `children` lists the ids of child workflows.
import type { Progress } from '../../../lib/domain/attempt/progress.ts';
import { COMMAND_TYPES, type Envelope } from '../../../lib/domain/commands.ts';
import type { Span } from '../../../lib/domain/events.ts';
import { applyPatch } from '../../../lib/domain/state/json-patch.ts';
import type { ChildInput, ChildResult, Report } from '../../../workflows/contract.ts';
import type { SavedEpic } from '../../../workflows/epic/workflow.ts';
import type { SavedNode } from '../../../workflows/node/workflow.ts';
import type { Takeover } from '../../../workflows/shared/instance.ts';
import { REPORT } from '../../temporal/contract.ts';
import { type ReadRun, type Run, signalsAfter } from '../../temporal/history.ts';

/** How far a child workflow got. */
export interface ChildSnapshot {
  ended?: ChildResult;
  progress?: Progress;
  spans?: Span[];
}

/** All that a takeover goes on from, and so all that a migration has to convert. */
export interface Snapshot<State = SavedEpic | SavedNode> extends Takeover<State> {
  /** Reports that the run had not handled. */
  reports: Report[];
  /** By workflow id, every child that may still be running. */
  children: Record<string, ChildSnapshot>;
}

export type EpicSnapshot = Snapshot<SavedEpic>;
export type NodeSnapshot = Snapshot<SavedNode>;

export const isEpic = (snapshot: Snapshot): snapshot is EpicSnapshot => 'goal' in snapshot.saved;

export async function readSnapshot(run: Run, read: ReadRun): Promise<Snapshot> {
  const input = run.input as Snapshot['saved'] | Takeover<Snapshot['saved']>;
  const started = 'saved' in input ? input : { saved: input, commands: [], cancelled: false };
  const last = run.checkpoints.at(-1)?.event ?? 0;
  const { saved, commands } = last > 0 ? { saved: stateOf(run) as Snapshot['saved'], commands: [] } : started;

  const children: Snapshot['children'] = {};
  for (const { id } of ('children' in saved && saved.children) || []) {
    const child = await readChild(read, id, saved.instanceId);
    children[id] = child ? { ...stateOf(child), ended: child.result as ChildResult | undefined } : {};
  }
  return {
    saved,
    commands: [...commands, ...signalsAfter<Envelope>(run, COMMAND_TYPES, last)],
    cancelled: started.cancelled || run.cancelRequested,
    reports: signalsAfter<Report>(run, [REPORT.name], last),
    children,
  };
}

/** Undefined if it was never started. Its id may be that of a child of an earlier epic with the same name. */
export async function readChild(read: ReadRun, id: string, instanceId: string): Promise<Run | undefined> {
  const run = await read(id);
  return (run?.input as ChildInput | null | undefined)?.job.instanceId === instanceId ? run : undefined;
}

function stateOf({ checkpoints }: Run): object {
  const state = {};
  for (const { patch } of checkpoints) applyPatch(state, patch);
  return state;
}
