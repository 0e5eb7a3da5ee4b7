import { createLogUpdate } from 'log-update';
import type { EpicRecord } from '../lib/core/records.ts';
import type { Journal } from '../lib/journal/journal.ts';
import { harmless } from './output.ts';
import { viewEpic } from './status/epic-view.ts';
import { describeBoard } from './text/board.ts';
import { describeEvent, isNews } from './text/events.ts';

const REDRAW_MS = 250;

/** Progress on stderr: a line for each event from now on and, on a terminal, a board beneath them. */
export class Live {
  private readonly board = process.stderr.isTTY ? createLogUpdate(process.stderr) : undefined;
  private revision?: number;
  private seen: number;
  private drawn = 0;

  constructor(
    private readonly journal: Journal,
    private epic: EpicRecord,
  ) {
    const earlier = journal.events(epic.project);
    this.seen = earlier.filter(({ at }) => Date.parse(at) < performance.timeOrigin).length;
  }

  /** Shows what is new. @returns The epic as the journal has it. */
  refresh(): EpicRecord {
    const { journal, board } = this;
    const { project, id } = this.epic;
    const { revision } = journal;
    if (revision !== this.revision) {
      this.revision = revision;
      this.epic = journal.find('epic', project, id) ?? this.epic;
      this.printEvents();
    }
    if (board && Date.now() - this.drawn > REDRAW_MS) {
      this.drawn = Date.now();
      board(describeBoard(harmless(viewEpic(journal, this.epic)), process.stderr.columns));
    }
    return this.epic;
  }

  close(): void {
    this.printEvents();
    this.board?.clear();
    this.board?.done();
  }

  private printEvents(): void {
    const events = this.journal.events(this.epic.project, this.seen);
    this.seen += events.length;
    const lines = harmless(events).filter(isNews).map(describeEvent);
    if (lines.length === 0) return;
    this.board?.clear();
    this.drawn = 0;
    process.stderr.write(`${lines.join('\n')}\n`);
  }
}
