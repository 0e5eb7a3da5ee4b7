import { createLogUpdate } from 'log-update';
import stringWidth from 'string-width';
import type { Recorded } from '../../lib/domain/events.ts';
import type { EpicRecord } from '../../lib/domain/records.ts';
import type { Context } from '../context.ts';
import { sanitize, isScreen } from '../output.ts';
import { currentWorkOf, attemptRunsIn } from '../../lib/client/status/attempts.ts';
import { cardsOf } from '../../lib/client/status/cards.ts';
import { type EpicView, viewEpic } from '../../lib/client/status/epic-view.ts';
import { describeBoard } from './board.ts';
import { permissionCommands } from './epic.ts';
import { describeEvent, isNews } from './events.ts';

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
  { root, journal }: Context,
  epic: EpicView,
  events: Recorded[],
  screen: NodeJS.WriteStream,
): string {
  const cards = cardsOf(journal, epic, currentWorkOf(root, epic.instanceId, attemptRunsIn(events)));
  return describeBoard(epic, cards, screen.columns || 80);
}

/** Progress on stderr: a line for each event from now on and, on a terminal, a board beneath them. */
export class Live {
  private readonly board = isScreen(process.stderr) ? screenOn(process.stderr) : undefined;
  private readonly events: Recorded[];
  private revision?: number;
  private drawn = 0;

  constructor(
    private readonly context: Context,
    private epic: EpicRecord,
  ) {
    this.events = context.journal.events(epic.instanceId).filter(({ at }) => Date.parse(at) < performance.timeOrigin);
  }

  /** Shows what is new. @returns The epic as the journal has it. */
  refresh(): EpicRecord {
    const { context, board } = this;
    const { journal } = context;
    const { instanceId, id } = this.epic;
    const { revision } = journal;
    if (revision !== this.revision) {
      this.revision = revision;
      this.epic = journal.find('epic', instanceId, id) ?? this.epic;
      this.printEvents();
    }
    if (board && Date.now() - this.drawn > REDRAW_MS) {
      this.drawn = Date.now();
      board.draw(`\n${boardOf(context, viewEpic(context, this.epic), this.events, process.stderr)}`);
    }
    return this.epic;
  }

  close(): void {
    this.printEvents();
    this.board?.clear();
  }

  private printEvents(): void {
    const fresh = this.context.journal.events(this.epic.instanceId, this.events.length);
    for (const event of fresh) this.events.push(event);
    const lines = sanitize(fresh)
      .filter(isNews)
      .flatMap((event) => [
        describeEvent(event),
        ...(event.type === 'permission_needed' ? permissionCommands(this.epic.id, event.task) : []),
      ]);
    if (lines.length === 0) return;
    this.board?.clear();
    this.drawn = 0;
    process.stderr.write(`${lines.join('\n')}\n`);
  }
}
