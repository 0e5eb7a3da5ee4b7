import { setTimeout as sleep } from 'node:timers/promises';
import { attemptRunsIn, currentWorkOf, WAVE_EVENTS } from '../../lib/client/status/attempts.ts';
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
  const drawsBoards = watch && isScreen(process.stdout) && !context.json;
  const brief = drawsBoards ? 'closed' : !context.json;
  const read: StatusReader = () => readStatus(context.root, context.journal, epic, { brief });
  if (watch) return drawsBoards ? redraw(context, read) : printChanges(context, read);
  const now = await read();
  if (epic !== undefined && !context.json) await explainReady(context, now);
  context.report(now, (shown) => describeStatus(shown, epic === undefined ? 'overview' : 'epic'));
}

/** Starts the reason of each task that could start with what it waits for. Without a supervisor, a warning says that. */
async function explainReady({ root, journal }: CliContext, { supervisors, epics: [epic] }: Status): Promise<void> {
  const ready = epic?.tasks.filter(
    ({ state, mode, feature, blockedBy }) => state === 'ready' && mode !== 'manual' && !feature && !blockedBy[0],
  );
  if (supervisors.length === 0 || !epic || !ready?.length) return;
  // Loaded late, since comparing scopes needs a library.
  const { cardsOf } = await import('../../lib/client/status/cards.ts');
  const work = currentWorkOf(root, epic.instanceId, attemptRunsIn(journal.eventsExcept(epic.instanceId, WAVE_EVENTS)));
  const cards = cardsOf(journal, { ...epic, tasks: ready }, { work, isSupervised: true });
  for (const [index, task] of ready.entries())
    if (cards[index]?.lane === 'ready') task.reason = [cards[index].note, task.reason].filter(Boolean).join('.\n');
}

async function redraw(context: CliContext, read: StatusReader): Promise<never> {
  // Loaded late, so that a plain `fleet status` does not pay for it.
  const { boardOf, screenOn } = await import('../render/live.ts');
  const { draw } = screenOn(process.stdout);
  for (; ; await sleep(WATCH_MS)) {
    const now = sanitize(await read());
    const board = (epic: EpicView): string =>
      boardOf(context, epic, context.journal.events(epic.instanceId), process.stdout, now.supervisors.length > 0);
    draw(describeStatus(now, board));
  }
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
