// A few lines that are redrawn in place: how far an epic is, what is running, and what is not.
import stringWidth from 'string-width';
import type { LaneName, TaskCard } from '../../lib/client/status/cards.ts';
import type { EpicView } from '../../lib/client/status/epic-view.ts';
import { gist } from '../../lib/client/text/gist.ts';
import { hasSpent, spending, ticking, withLocalTimes } from '../../lib/client/text/units.ts';
import { groupBy } from '../../lib/group-by.ts';
import { oneLine } from '../../lib/text/format.ts';
import { paint } from '../output.ts';
import { progressOf } from './epic.ts';
import { stateText, table } from './layout.ts';

const SHOWN_TASKS = 8;
const SHOWN_YOURS = 3;

export function describeBoard(epic: EpicView, cards: TaskCard[], columns: number): string {
  const tasks = cards.filter(({ feature, tone }) => !feature && tone !== 'dropped');
  const having = (wanted: LaneName): TaskCard[] => tasks.filter(({ lane }) => lane === wanted);
  const [running, waiting, yours] = [having('running'), having('waiting'), having('yours')];
  const shown = [...running.slice(0, SHOWN_TASKS), ...waiting.slice(0, SHOWN_TASKS), ...yours.slice(0, SHOWN_YOURS)];

  const heading = [
    paint.bold(epic.id),
    stateText(epic.state),
    tasks.length > 0 && bar(having('done').length, running.length, tasks.length, columns < 90 ? 12 : 24),
    progressOf(epic),
    hasSpent(epic.spend) && spending(epic.spend),
  ];
  const others = Object.entries({
    'more running': running.length - SHOWN_TASKS,
    'more waiting': waiting.length - SHOWN_TASKS,
    'more for you': yours.length - SHOWN_YOURS,
    blocked: having('blocked').length,
  }).flatMap(([what, count]) => (count > 0 ? `${count} ${what}` : []));
  const ready = [...groupBy(having('ready'), ({ note }) => [note])].map(([note, all]) =>
    all.length === 1 ? `${all[0]?.id} ${note}` : `${all.length} ${note.replace('waits', 'wait')}`,
  );
  const aside = (text: string): string[] => (text ? [paint.dim(`  ${cut(text, columns - 3)}`)] : []);

  return [
    heading.filter(Boolean).join('  '),
    ...(running.length + waiting.length === 0 ? aside(withLocalTimes(epic.reason)) : []),
    ...table(shown.map(cellsOf)).map((line, index) => {
      const { id, title, reason } = shown[index] as TaskCard;
      const room = columns - stringWidth(line) - 3;
      return `${line}  ${cut(gist(withLocalTimes(reason), room) || (title === id ? '' : title), room)}`.trimEnd();
    }),
    ...aside(ready.length > 0 ? `${having('ready').length} ready: ${ready.join(', ')}` : ''),
    ...aside(others.join(', ')),
  ].join('\n');
}

function bar(done: number, running: number, all: number, width: number): string {
  const cells = (count: number): number => Math.round((width * count) / all);
  const [full, busy] = [cells(done), cells(done + running) - cells(done)];
  return paint.green('█'.repeat(full)) + paint.cyan('▒'.repeat(busy)) + paint.dim('·'.repeat(width - full - busy));
}

function cellsOf({ id, lane, note, work }: TaskCard): string[] {
  const [colour, sign] = lane === 'running' ? [paint.cyan, '›'] : [paint.yellow, lane === 'yours' ? '!' : '~'];
  const clock = work ? ticking(Date.now() - work.from) : '';
  const again = work && work.attempt > 1 ? ` (try ${work.attempt})` : '';
  return [
    `  ${colour(sign)} ${id}`,
    colour(oneLine(withLocalTimes(note), 40) + again),
    paint.dim(clock.padStart(7)),
    paint.dim('│'),
  ];
}

/** One line of at most this many columns. A character of an East Asian script takes two. */
function cut(text: string, columns: number): string {
  let line = oneLine(text, columns);
  while (line !== '' && stringWidth(line) > columns) line = oneLine(line, line.length - 1);
  return line;
}
