// One row for the epic's state, one for each slot, and one for the barrier. So it is as tall at 500 tasks as at 10.
import type { ComponentChildren, ComponentProps, VNode } from 'preact';
import type { AttemptRun } from '../../../../lib/client/status/attempts.ts';
import { clockTime, ticking } from '../../../../lib/client/text/units.ts';
import { isClosed, isWaitingOrClosed } from '../../../../lib/domain/records.ts';
import { oneLine } from '../../../../lib/text/format.ts';
import type { EpicPage } from '../../api.ts';
import { followArrow } from '../arrows.ts';
import { type Colour, Icon, STATES, Zoom } from '../components.tsx';
import { useNow } from '../hooks.ts';
import { go, toTask } from '../route.ts';
import { describeSpans, OUTCOMES } from './outcomes.ts';
import { idlePeriodsIn, type Interval, scaleOf } from './scale.ts';
import { useScroller } from './scroller.ts';

const TICK_PX = 140;
const EDGE_PX = 12;
/** Until a person zooms, the usual attempt is drawn at least this wide. */
const READABLE_PX = 64;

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
  const runs = epic.timeline.runs.map(untilNow);
  const phases = epic.timeline.phases.filter(({ state }) => !isClosed(state)).map(untilNow);
  const waits = phases.filter(({ state }) => isWaitingOrClosed(state));
  const scale = scaleOf({ from: Date.parse(epic.startedAt), to: end }, idlePeriodsIn(waits, [...runs, ...gates]));

  const lengths = runs.map(({ from, to }) => to - from).sort((a, b) => a - b);
  const usual = runs.length > 30 ? (lengths[runs.length >> 1] ?? Infinity) : Infinity;
  const { ref, width, left, right, onScroll, zoom } = useScroller(READABLE_PX / (usual * scale.perMs));
  const x = (at: number): number => scale.place(at) * (width - EDGE_PX);
  const inView = ({ from, to }: Interval): boolean => x(to) >= left && x(from) <= right;
  const box = ({ from, to }: Interval): Record<string, string> => ({
    left: `${x(from)}px`,
    width: `${x(to) - x(from)}px`,
  });
  /** The attributes of a button that opens its task. */
  const opening = (task: string | undefined, classes: string, label: string): ComponentProps<'button'> => ({
    class: `${classes}${selected && task !== selected ? ' dimmed' : ''}`,
    title: label,
    'aria-label': label,
    tabIndex: -1,
    onClick: () => task && go(toTask(epic.id, task)),
  });

  const marks = spread(verdicts, x, width).filter(({ at }) => inView({ from: at, to: at }));
  const shown = runs.filter(inView);
  const slots = Array.from({ length: runs.reduce((most, { slot }) => Math.max(most, slot + 1), 1) }, (_, slot) => slot);
  const firstTick = Math.max(0, Math.floor(left / TICK_PX));
  const ticks = Array.from(
    { length: Math.ceil((right - left) / TICK_PX) },
    (_, index) => (firstTick + index) * TICK_PX,
  );

  function attemptBar(run: AttemptRun & Interval): VNode {
    const { task, attempt, outcome, reason, spans, from, to } = run;
    const about = `${task}, attempt ${attempt}: ${OUTCOMES[outcome].words}`;
    const share = (ms: number): string => `${(100 * ms) / (to - from)}%`;
    const isWide = x(to) - x(from) > 34;
    const gateSpans = isWide ? spans.filter(({ stage }) => stage !== 'agent') : [];
    return (
      <button
        key={`${task} ${from}`}
        {...opening(task, `bar ${OUTCOMES[outcome].tone} is-${outcome}`, about)}
        style={box(run)}
        title={[about, describeSpans(run), oneLine(reason, 300)].filter(Boolean).join('\n')}
        tabIndex={run === shown.at(-1) ? 0 : -1}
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
          {['', 'Epic', ...slots.map((slot) => `Slot ${slot + 1}`), 'Barrier', ''].map((name) => (
            <Row>{name}</Row>
          ))}
        </div>
        <div class="window" ref={ref} onScroll={onScroll} onKeyDown={followArrow}>
          <div class="rows" style={{ width: `${width}px` }}>
            <Row>
              {ticks.map((tick) => (
                <time class="quiet" style={{ left: `${tick}px` }}>
                  {tick < width - 60 && clockTime(scale.timeAt(tick / (width - EDGE_PX)))}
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
            {slots.map((slot) => (
              <Row key={slot}>{shown.filter((run) => run.slot === slot).map(attemptBar)}</Row>
            ))}
            <Row>
              {gates.filter(inView).map(({ task, purpose, red, text, from, to }) => (
                <button
                  key={from}
                  {...opening(task, `bar gate ${red ? 'red' : 'done'} is-${purpose}`, text)}
                  style={box({ from, to })}
                >
                  <span class="truncate">{x(to) - x(from) > 36 && purpose}</span>
                </button>
              ))}
            </Row>
            <Row>
              {marks.map(({ kind, text, task, at, place }) => (
                <button key={`${task} ${at}`} {...opening(task, 'verdict', text)} style={{ left: `${place}px` }}>
                  <Icon tone={VERDICTS[kind]} />
                </button>
              ))}
            </Row>
            {scale.folds.filter(inView).map((fold) => (
              <span class="fold quiet" style={box(fold)}>
                {ticking(fold.to - fold.from)}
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
