// A row for the epic's state, and as many for attempts and for the barrier's gates as have run at once.
import type { ComponentChildren, ComponentProps, VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { clockTime, ticking } from '../../../../lib/client/text/units.ts';
import { isClosed, isWaitingOrClosed } from '../../../../lib/domain/records.ts';
import { groupBy } from '../../../../lib/group-by.ts';
import type { EpicPage } from '../../api.ts';
import { followArrow } from '../arrows.ts';
import { openTask } from '../card.tsx';
import { type Colour, Icon, STATES, Zoom } from '../components.tsx';
import { useNow } from '../hooks.ts';
import type { Route } from '../route.ts';
import { describeSpans, OUTCOMES } from './outcomes.ts';
import { idlePeriodsIn, type Interval, scaleOf } from './scale.ts';
import { useScroller } from './scroller.ts';

const TICK_PX = 140;
const EDGE_PX = 12;
/** Until a person zooms, the usual attempt is drawn at least this wide. */
const READABLE_PX = 64;
/** Of a row's bars that end closer together than this, one is drawn, and one more if any went wrong. */
const CROWDED_PX = 5;
/** In less room, a part of the duration would be cut off, and the rest would read as another. */
const FOLD_LABEL_PX = 48;

type TimelineRun = EpicPage['timeline']['runs'][number];
type BarrierMark = EpicPage['timeline']['verdicts'][number];

const VERDICTS: Record<BarrierMark['kind'], Colour> = {
  landed: 'done',
  conflict: 'yours',
  bisect: 'red',
  flaky: 'yours',
};

export function Timeline({ epic, selected }: { epic: EpicPage; selected?: string }): VNode {
  const now = useNow();
  const end = epic.closedAt ?? now;
  const untilNow = <T extends { to: number | null }>(each: T): T & { to: number } => ({ ...each, to: each.to ?? end });
  const { gates, verdicts } = epic.timeline;
  const runs = epic.timeline.runs.map((run) => (run.to === null ? untilNow(run) : (run as TimelineRun & Interval)));
  const waiting = useMemo(
    () => new Map(epic.tasks.filter(({ lane }) => lane === 'waiting').map(({ id, note }) => [id, note])),
    [epic.tasks],
  );
  const phases = epic.timeline.phases.filter(({ state }) => !isClosed(state)).map(untilNow);
  const waits = phases.filter(({ state }) => isWaitingOrClosed(state));
  const scale = scaleOf({ from: Date.parse(epic.startedAt), to: end }, idlePeriodsIn(waits, [...runs, ...gates]));

  const usual = useMemo(() => {
    const lengths = runs.map(({ from, to }) => to - from).sort((a, b) => a - b);
    return runs.length > 30 ? (lengths[runs.length >> 1] ?? Infinity) : Infinity;
  }, [epic.timeline.runs]);
  const { ref, width, left, right, onScroll, zoom } = useScroller(1 / scale.perMs, READABLE_PX / Math.max(1, usual));
  const x = (at: number): number => scale.place(at) * (width - EDGE_PX);
  const [first, last] = [left, right].map((px) => scale.timeAt(px / (width - EDGE_PX))) as [number, number];
  const inView = ({ from, to }: Interval): boolean => to >= first && from <= last;
  function uncrowded<T extends Interval>(bars: T[] = [], isRed: (bar: T) => boolean): T[] {
    const drawn = { red: -Infinity, other: -Infinity };
    return bars.filter((bar) => {
      const kind = isRed(bar) ? 'red' : 'other';
      if (!inView(bar) || x(bar.to) - drawn[kind] < CROWDED_PX) return false;
      drawn[kind] = x(bar.to);
      return true;
    });
  }
  const box = ({ from, to }: Interval): Record<string, string> => ({
    left: `${x(from)}px`,
    width: `${x(to) - x(from)}px`,
  });
  /** The attributes of a button that opens its task. */
  const opening = (task: string | undefined, classes: string, label: string, at?: Route): ComponentProps<'button'> => ({
    class: `${classes}${selected && task !== selected ? ' faded' : ''}`,
    title: label,
    'aria-label': label,
    tabIndex: -1,
    onClick: () => task && openTask(epic.id, task, at),
  });

  const marks = spread(verdicts, x, width).filter(({ at }) => inView({ from: at, to: at }));
  const rowsOf = <T,>(bars: T[], rowOf: (bar: T) => number): T[][] =>
    bars.length > 0 ? [...groupBy(bars, (bar) => [rowOf(bar)]).values()] : [[]];
  const attemptRows = rowsOf(runs, ({ slot }) => slot).map((row) =>
    uncrowded(row, ({ outcome }) => outcome !== 'landed'),
  );
  const gateRows = rowsOf(gates, ({ row }) => row).map((row) => uncrowded(row, ({ red }) => red));
  const tabStop = attemptRows.flat().at(-1);
  const names = (name: string, rows: unknown[]): string[] => rows.map((_, index) => (index === 0 ? name : ''));
  const firstTick = Math.max(0, Math.floor(left / TICK_PX));
  const ticks = Array.from(
    { length: Math.ceil((right - left) / TICK_PX) },
    (_, index) => (firstTick + index) * TICK_PX,
  );

  function attemptBar(run: TimelineRun & Interval): VNode {
    const { task, attempt, outcome, reason, spans, from, to } = run;
    const wait = outcome === 'running' || outcome === 'passed' ? waiting.get(task) : undefined;
    const about = `${task}, attempt ${attempt}: ${wait ? 'Waiting' : OUTCOMES[outcome].words}`;
    const look = wait ? 'blocked is-waiting' : `${OUTCOMES[outcome].tone} is-${outcome}`;
    const share = (ms: number): string => `${(100 * ms) / (to - from)}%`;
    const isWide = x(to) - x(from) > 34;
    const gateSpans = isWide ? spans.filter(({ stage }) => stage !== 'agent') : [];
    return (
      <button
        key={`${task} ${from}`}
        {...opening(task, `bar ${look}`, about, { attempt: String(attempt), tab: 'log' })}
        style={box(run)}
        title={[about, wait, describeSpans(run), reason].filter(Boolean).join('\n')}
        tabIndex={run === tabStop ? 0 : -1}
      >
        {gateSpans.map((span) => (
          <i style={{ left: share(span.from - from), width: share(span.to - span.from) }} />
        ))}
        {isWide && <span class="truncate">{task}</span>}
      </button>
    );
  }

  return (
    <>
      <div class="tools inline">
        <Legend />
        <Zoom of="timeline" {...zoom} />
      </div>
      <div class="timeline">
        <div class="names quiet">
          {['', 'Epic', ...names('Attempts', attemptRows), ...names('Barrier', gateRows), ''].map((name) => (
            <Row>{name}</Row>
          ))}
        </div>
        <div class="window" ref={ref} tabIndex={tabStop ? -1 : 0} onScroll={onScroll} onKeyDown={followArrow}>
          <div class="rows" style={{ width: `${width}px` }}>
            <Row>
              {ticks.map((tick) => (
                <time key={tick} class="quiet" style={{ left: `${tick}px` }}>
                  {tick < width - 110 && clockTime(scale.timeAt(tick / (width - EDGE_PX)))}
                </time>
              ))}
            </Row>
            <Row>
              {phases.filter(inView).map((phase) => (
                <span
                  class={`bar phase ${STATES[phase.state].tone}`}
                  style={box(phase)}
                  title={`${STATES[phase.state].words}, ${ticking(phase.to - phase.from)}`}
                >
                  <span class="truncate">{STATES[phase.state].words}</span>
                </span>
              ))}
            </Row>
            {attemptRows.map((row, index) => (
              <Row key={index}>{row.map(attemptBar)}</Row>
            ))}
            {gateRows.map((row, index) => (
              <Row key={`gates ${index}`}>
                {row.map(({ task, purpose, red, text, from, to }) => (
                  <button
                    key={from}
                    {...opening(task, `bar gate ${red ? 'red' : 'done'} is-${purpose}`, text)}
                    style={box({ from, to })}
                  >
                    <span class="truncate">{x(to) - x(from) > 40 && purpose !== 'cold' && purpose}</span>
                  </button>
                ))}
              </Row>
            ))}
            <Row key="verdicts">
              {marks.map(({ kind, text, task, at, place }) => (
                <button key={`${task} ${at}`} {...opening(task, 'verdict', text)} style={{ left: `${place}px` }}>
                  <Icon tone={VERDICTS[kind]} />
                </button>
              ))}
            </Row>
            {scale.folds.filter(inView).map((fold) => (
              <span class="fold quiet" style={box(fold)} title={ticking(fold.to - fold.from)}>
                {x(fold.to) - x(fold.from) > FOLD_LABEL_PX && ticking(fold.to - fold.from)}
              </span>
            ))}
          </div>
        </div>
      </div>
    </>
  );
}

const Row = ({ children }: { children: ComponentChildren }): VNode => <div class="row">{children}</div>;

function Legend(): VNode {
  const kinds = [
    OUTCOMES.running,
    OUTCOMES.landed,
    OUTCOMES.conflict,
    { tone: 'red' as const, words: 'Red or bisected out' },
  ];
  return (
    <ul class="legend inline quiet" aria-label="Legend">
      {kinds.map(({ tone, words }) => (
        <li class="inline">
          <Icon tone={tone} /> {words}
        </li>
      ))}
      <li class="inline">
        <i /> Gates
      </li>
    </ul>
  );
}

const MARK_PX = 12;

/** The verdicts of one wave come at one moment, so they are set side by side. Landings give way when room is short. */
function spread(
  verdicts: BarrierMark[],
  x: (at: number) => number,
  width: number,
): (BarrierMark & { place: number })[] {
  const marks = verdicts.length * MARK_PX > width ? verdicts.filter(({ kind }) => kind !== 'landed') : verdicts;
  let last = 0;
  return marks.map((mark, index) => {
    last = Math.min(
      Math.max(x(mark.at), last + MARK_PX),
      Math.max(x(mark.at), width - (marks.length - index) * MARK_PX),
    );
    return { ...mark, place: last };
  });
}
