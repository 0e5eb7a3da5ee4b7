import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '../context.ts';
import { harmless, print, printJson } from '../output.ts';
import { readStatus, type Status } from '../status/status.ts';
import { describeStatus } from '../text/status.ts';

const WATCH_MS = 500;

export async function status(
  context: Context,
  epic: string | undefined,
  { watch }: { watch?: boolean },
): Promise<void> {
  const read = (): Promise<Status> => readStatus(context.root, context.journal, epic);
  const describe = (shown: Status): string => describeStatus(shown, epic === undefined ? 'overview' : 'epic');
  if (!watch) return context.report(await read(), describe);

  if (process.stdout.isTTY && !context.json) {
    const { default: redraw } = await import('log-update');
    for (; ; await sleep(WATCH_MS)) redraw(describeStatus(harmless(await read()), 'board'));
  }
  for (let last = ''; ; await sleep(WATCH_MS)) {
    const now = await read();
    // Clocks and memory change all the time, and are no news.
    const news = JSON.stringify(now, (key, value: unknown) =>
      key === 'time' || key === 'residentMb' ? undefined : value,
    );
    if (news === last) continue;
    last = news;
    if (context.json) printJson(now);
    else print(`${describeStatus(harmless(now), 'board')}\n\n`);
  }
}
