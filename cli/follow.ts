// Watching an epic until it rests. The journal says what to show; only the workflow is believed about being at rest.
import { setTimeout as sleep } from 'node:timers/promises';
import { type EpicRecord, isWaitingOrClosed, isClosed } from '../lib/domain/records.ts';
import { readDeferred } from '../lib/root/journal-delay.ts';
import { readSupervisorInfo } from '../lib/root/supervisor-info.ts';
import { FleetError } from '../lib/errors.ts';
import { outsideMerge } from '../workers/supervisor/outside-merge.ts';
import type { Context } from './context.ts';
import { Live } from './render/live.ts';
import { inform } from './output.ts';
import { viewEpic } from '../lib/client/status/epic-view.ts';
import { describeOutcome } from './render/epic.ts';

const POLL_MS = 50;

/** Follows an epic, reports where it rests, and sets the exit code by that. */
export async function followAndReport(context: Context, epic: EpicRecord): Promise<void> {
  const rested = await follow(context, epic);
  reportEpic(context, rested);
  if (rested.state === 'failed' || rested.state === 'cancelled') process.exitCode = 1;
}

export function reportEpic(context: Context, epic: EpicRecord): void {
  context.report(viewEpic(context, epic), describeOutcome);
}

export async function follow(context: Context, first: EpicRecord): Promise<EpicRecord> {
  if (isClosed(first.state)) return first;
  const { root } = context;
  const line = await context.client();
  const live = new Live(context, first);
  const detach = (): never => {
    live.close();
    inform(`Detached. The epic goes on. Follow it again: fleet wait ${first.id}`);
    return process.exit(130);
  };
  process.once('SIGINT', detach);
  try {
    for (; ; await sleep(POLL_MS)) {
      if (!line.link.isAttached) await line.link.reattach();
      const stuck = readSupervisorInfo(root)?.stuck[first.id];
      if (stuck) throw new FleetError(`The workflow of ${first.id} is stuck: ${stuck}`, 'See where: fleet status');
      if (!isWaitingOrClosed(live.refresh().state) && !readDeferred(root)) continue;

      const epic = await line.epic(first.id);
      const merged = await outsideMerge(root, epic);
      if (merged) await line.command(epic, merged.command, merged.id);
      else if (isWaitingOrClosed(epic.state)) return epic;
    }
  } finally {
    live.close();
    process.off('SIGINT', detach);
  }
}
