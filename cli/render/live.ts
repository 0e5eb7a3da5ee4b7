import { createLogUpdate } from 'log-update';
import stringWidth from 'string-width';
import type { ClientContext, EpicWatcher } from '../../lib/client/context.ts';
import { currentWorkOf, attemptRunsIn } from '../../lib/client/status/attempts.ts';
import { cardsOf } from '../../lib/client/status/cards.ts';
import { type EpicView, viewEpic } from '../../lib/client/status/epic-view.ts';
import { withWaves } from '../../lib/client/status/wave-gates.ts';
import { describeEvent, isNotable } from '../../lib/client/text/events.ts';
import type { Recorded } from '../../lib/domain/events.ts';
import type { EpicRecord } from '../../lib/domain/records.ts';
import { inform, isScreen, sanitize } from '../output.ts';
import { describeBoard } from './board.ts';
import { permissionCommands } from './epic.ts';

const REDRAW_MS = 500;

/** Draws one frame over the last. */
export function screenOn(stream: NodeJS.WriteStream): { draw: (frame: string) => void; clear: () => void } {
  const update = createLogUpdate(stream);
  let height = 0;
  return {
    draw(frame) {
      // log-update 7.2 rewrites only the lines that changed, and misplaces those below them if their number did.
      const next = frame
        .split('\n')
        .reduce((rows, line) => rows + Math.ceil((stringWidth(line) || 1) / stream.columns), 0);
      if (next !== height) update.clear();
      height = next;
      update(frame);
    },
    clear() {
      update.clear();
      update.done();
    },
  };
}

/** An epic's board as it is now, as wide as this terminal. */
export function boardOf(
  { root, journal }: ClientContext,
  epic: EpicView,
  events: Recorded[],
  screen: NodeJS.WriteStream,
  isSupervised: boolean,
): string {
  const work = currentWorkOf(root, epic.instanceId, attemptRunsIn(events));
  return describeBoard(epic, cardsOf(journal, epic, { work, isSupervised }), screen.columns || 80);
}

/** Progress on stderr: a line for each event from now on and, on a terminal, a board beneath them. */
export class LiveProgress implements EpicWatcher {
  private readonly board = isScreen(process.stderr) ? screenOn(process.stderr) : undefined;
  private readonly events: Recorded[];
  private drawnAt = 0;

  constructor(
    private readonly context: ClientContext,
    private epic: EpicRecord,
  ) {
    this.events = context.journal.events(epic.instanceId).filter(({ at }) => Date.parse(at) < performance.timeOrigin);
    process.once('SIGINT', this.detach);
  }

  update(epic: EpicRecord): void {
    if (epic !== this.epic) this.printEvents();
    this.epic = epic;
    if (!this.board || Date.now() - this.drawnAt <= REDRAW_MS) return;
    this.drawnAt = Date.now();
    // A command that follows an epic keeps a supervisor up, or ends.
    this.board.draw(`\n${boardOf(this.context, viewEpic(this.context, epic), this.events, process.stderr, true)}`);
  }

  close(): void {
    process.off('SIGINT', this.detach);
    this.printEvents();
    this.board?.clear();
  }

  private readonly detach = (): never => {
    this.close();
    inform(`Detached. The epic goes on. Follow it again: fleet wait ${this.epic.id}`);
    return process.exit(130);
  };

  private printEvents(): void {
    const fresh = this.context.journal.events(this.epic.instanceId, this.events.length);
    if (fresh.length === 0) return;
    for (const event of fresh) this.events.push(event);
    const lines = sanitize(withWaves(this.events).slice(-fresh.length))
      .filter(isNotable)
      .flatMap((event) => [
        describeEvent(event),
        ...(event.type === 'permission_needed' ? permissionCommands(this.epic.id, event.task) : []),
      ]);
    if (lines.length === 0) return;
    this.board?.clear();
    this.drawnAt = 0;
    process.stderr.write(`${lines.join('\n')}\n`);
  }
}
