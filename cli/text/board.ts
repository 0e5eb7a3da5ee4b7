import { oneLine } from '../../lib/core/text.ts';
import { paint } from '../output.ts';
import type { EpicView } from '../status/epic-view.ts';
import { progressOf } from './epic.ts';
import { hasSpent, spending, stateText, table } from './layout.ts';

const BAR = 24;
const SHOWN_TASKS = 8;

/** A few lines that are redrawn in place: how far an epic is, and what is running. */
export function describeBoard(epic: EpicView, columns = 100): string {
  const tasks = epic.tasks.filter(({ feature, state }) => !feature && state !== 'dropped');
  const running = tasks.filter(({ state }) => state === 'in_progress');
  const cells = (count: number): number => Math.round((BAR * count) / tasks.length);
  const done = tasks.filter(({ state }) => state === 'done').length;
  const [full, busy] = [cells(done), cells(done + running.length) - cells(done)];
  const bar =
    tasks.length > 0 &&
    paint.green('█'.repeat(full)) + paint.cyan('▒'.repeat(busy)) + paint.dim('·'.repeat(BAR - full - busy));

  const rows = running
    .slice(0, SHOWN_TASKS)
    .map(({ id, attempts, title, reason }) => [
      `  ${id}`,
      paint.dim(`attempt ${attempts}`),
      oneLine(reason || (title === id ? '' : title), Math.max(10, columns - 50)),
    ]);
  return [
    [paint.bold(epic.id), stateText(epic.state), bar, progressOf(epic), hasSpent(epic.spend) && spending(epic.spend)]
      .filter(Boolean)
      .join('  '),
    ...(rows.length > 0 ? table(rows) : [paint.dim(`  ${oneLine(epic.reason, Math.max(10, columns - 4))}`)]),
    ...(running.length > SHOWN_TASKS ? [`  and ${running.length - SHOWN_TASKS} more`] : []),
  ].join('\n');
}
