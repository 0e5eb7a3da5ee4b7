import { setTimeout as sleep } from 'node:timers/promises';
import type { EpicView } from '../../lib/client/status/epic-view.ts';
import { readStatus, type Status } from '../../lib/client/status/status.ts';
import type { CliContext } from '../context.ts';
import { sanitize, isScreen, print, printJson } from '../output.ts';
import { describeStatus } from '../render/status.ts';

const WATCH_MS = 500;

type StatusReader = () => Promise<Status>;

export async function status(
  context: CliContext,
  epic: string | undefined,
  { watch }: { watch?: boolean },
): Promise<void> {
  const read: StatusReader = () => readStatus(context.root, context.journal, epic, { brief: !context.json });
  if (watch) return isScreen(process.stdout) && !context.json ? redraw(context, read) : printChanges(context, read);
  context.report(await read(), (shown) => describeStatus(shown, epic === undefined ? 'overview' : 'epic'));
}

async function redraw(context: CliContext, read: StatusReader): Promise<never> {
  // Loaded late, so that a plain `fleet status` does not pay for it.
  const { boardOf, screenOn } = await import('../render/live.ts');
  const { draw } = screenOn(process.stdout);
  const board = (epic: EpicView): string =>
    boardOf(context, epic, context.journal.events(epic.instanceId), process.stdout);
  for (; ; await sleep(WATCH_MS)) draw(describeStatus(sanitize(await read()), board));
}

async function printChanges(context: CliContext, read: StatusReader): Promise<never> {
  for (let last = ''; ; await sleep(WATCH_MS)) {
    const now = await read();
    // Clocks and memory change all the time, so they do not count as a change.
    const snapshot = JSON.stringify(now, (key, value: unknown) =>
      key === 'time' || key === 'residentMb' ? undefined : value,
    );
    if (snapshot === last) continue;
    last = snapshot;
    if (context.json) printJson(now);
    else print(`${describeStatus(sanitize(now), 'overview')}\n\n`);
  }
}
