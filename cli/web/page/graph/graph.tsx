import type { Point } from '@dagrejs/dagre';
import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { plural } from '../../../../lib/text/format.ts';
import type { TaskCard } from '../../api.ts';
import { followArrow } from '../arrows.ts';
import { Card, noteOf } from '../card.tsx';
import { Choice, Icon, Zoom } from '../components.tsx';
import { useSize } from '../hooks.ts';
import { usePanZoom } from './pan-zoom.ts';
import {
  around,
  aroundOne,
  CARD,
  type Drawing,
  edgesOf,
  focusTasks,
  MOST_DRAWN,
  neighboursIn,
  READABLE,
  relativesOf,
  shapeOf,
} from './shape.ts';

const NARROW_PX = 600;

interface GraphProps {
  epic: string;
  tasks: TaskCard[];
  /** The tasks that match a search. */
  found?: TaskCard[];
  /** The open task, or the current match. */
  subject?: string;
}

/** It follows the work until a person takes hold of it. From then on, no update moves it or takes a card away. */
export function Graph({ epic, tasks, found, subject }: GraphProps): VNode {
  const view = useRef<HTMLDivElement>(null);
  const room = useSize(view);
  const [scope, setScope] = useState('nearby');
  const [isHeld, setHeld] = useState(false);
  const [pointed, setPointed] = useState<string>();
  const byId = useMemo(() => new Map(tasks.map((task) => [task.id, task])), [tasks]);
  const edges = useMemo(() => edgesOf(tasks), [tasks]);
  const neighbours = useMemo(() => neighboursIn(edges), [edges]);
  const work = useMemo(() => focusTasks(tasks), [tasks]);

  const isLarge = tasks.length > 2 * READABLE;
  const isNearby = isLarge && scope === 'nearby';
  // The graph stays with the last subject once its drawer has closed.
  const anchor = useRef<string>(undefined);
  anchor.current = subject ?? (isHeld ? anchor.current : undefined);
  const centre = byId.get(anchor.current ?? '');
  const chosen = useRef<{ key?: string; shown?: Set<string>; skip?: TaskCard['cause'] }>({});
  const key = isNearby ? `nearby ${centre?.id} ${centre?.needs.join()}` : `wide ${tasks.length > MOST_DRAWN}`;
  const isMissing = subject !== undefined && chosen.current.shown?.has(subject) === false;
  if (chosen.current.key !== key || isMissing || (isNearby && !isHeld)) {
    const seeds = centre ? [centre.id] : work;
    if (isNearby && centre) chosen.current = { key, shown: aroundOne(centre, neighbours), skip: centre.cause };
    else if (isNearby) chosen.current = { key, shown: around(seeds, neighbours, READABLE) };
    else chosen.current = { key, shown: tasks.length > MOST_DRAWN ? around(seeds, neighbours, MOST_DRAWN) : undefined };
  }
  const { shown, skip } = chosen.current;
  const isNarrow = (isNearby ? room.width : innerWidth) < NARROW_PX;
  // One dashed edge stands for the chain between a root cause and the blocker that it leads to.
  const jump = skip && skip.steps > 2 ? { from: skip.task, to: skip.via } : undefined;
  const shape = useMemo(
    () => JSON.stringify({ ...shapeOf(tasks, jump ? [...edges, jump] : edges, shown), isNarrow }),
    [edges, shown, isNarrow],
  );
  const { drawing, pending, failed } = useDrawing(room.width > 0 ? shape : undefined);

  const panZoom = usePanZoom(view, room, drawing, () => setHeld(true));
  const opened = useRef<string>(undefined);
  useLayoutEffect(() => {
    if (pending) return;
    const isNew = opened.current !== `${key} ${isNarrow}`;
    opened.current = `${key} ${isNarrow}`;
    if (isNew && isLarge && !isNearby && !subject) panZoom.fit();
    else if (isNew || !isHeld) panZoom.open(centre?.id ?? work[0]);
  }, [drawing, pending, room, isHeld, key]);
  useLayoutEffect(() => {
    if (subject && !pending) panZoom.show(subject);
    if (subject) setHeld(true);
    setPointed(undefined);
  }, [subject, pending, room.width]);

  const highlighted = useMemo(
    () => (found && !isNearby ? new Set(found.map(({ id }) => id)) : subject && relativesOf(subject, neighbours)),
    [found, isNearby, subject, neighbours],
  );
  const faded = (...ids: string[]): string => (highlighted && !ids.every((id) => highlighted.has(id)) ? ' faded' : '');
  const { down = false, width = 0, height = 0, places = [], routes = [] } = drawing ?? {};
  const tabStop = [subject, work[0], places[0]?.id].find((wanted) => places.some(({ id }) => id === wanted));
  const taskAt = ({ target }: Event): string | undefined =>
    target instanceof Element ? target.closest<HTMLElement>('[data-task]')?.dataset.task : undefined;
  const wide = tasks.length > MOST_DRAWN ? 'wider' : 'all';
  const isSmall = panZoom.detail === 'name' || panZoom.detail === 'none';
  const described = byId.get(pointed ?? subject ?? '');
  return (
    <div class="graph-frame">
      <div
        class="graph"
        ref={view}
        data-detail={panZoom.detail}
        onKeyDown={followArrow}
        onPointerOver={(event) => setPointed(taskAt(event))}
        onPointerLeave={() => setPointed(undefined)}
        onFocusIn={(event) => {
          const task = taskAt(event);
          setHeld(true);
          if (task && (event.target as Element).matches(':focus-visible')) panZoom.show(task);
        }}
      >
        <div class="drawing">
          <svg width={width} height={height} aria-hidden="true">
            {routes.map(({ from, to, points }) => (
              <path
                key={`${from} ${to}`}
                class={`edge ${byId.get(from)?.tone}${faded(from, to)}${from === jump?.from && to === jump.to ? ' jump' : ''}`}
                d={pathThrough(points, down)}
              />
            ))}
          </svg>
          {places.map(({ id, x, y }) => {
            const task = byId.get(id);
            const style = { left: `${x}px`, top: `${y}px`, width: `${CARD.width}px`, height: `${CARD.height}px` };
            return (
              task && (
                <div key={id} class={`place${faded(id)}`} style={style}>
                  <Card epic={epic} task={task} selected={id === subject} tabStop={id === tabStop} />
                </div>
              )
            );
          })}
        </div>
      </div>
      <footer class="caption inline">
        <p>
          {described ? (
            <Caption task={described} />
          ) : (
            <span class="quiet">
              {isSmall ? 'Point at a task to read it, or select it to zoom in.' : 'Drag to move, and scroll to zoom.'}
            </span>
          )}
        </p>
        <span class="quiet" role="status">
          {failed
            ? 'This graph is too large to lay out.'
            : pending
              ? 'Laying out…'
              : isLarge
                ? `${places.length} of ${tasks.length} tasks`
                : plural(places.length, 'task')}
        </span>
        {isHeld && !subject && (
          <button class="link" onClick={() => (setHeld(false), setScope('nearby'))}>
            Follow the work
          </button>
        )}
        {isLarge && <Choice label="Tasks shown" options={['nearby', wide]} chosen={scope} choose={setScope} />}
        <Zoom of="graph" by={panZoom.by} fit={panZoom.fit} />
      </footer>
    </div>
  );
}

/** What a card may be too small to say. */
function Caption({ task }: { task: TaskCard }): VNode {
  const { id, title, tone } = task;
  return (
    <span>
      <Icon tone={tone} /> <strong>{id}</strong> {noteOf(task)}{' '}
      <span class="quiet">{title !== id && `· ${title}`}</span>
    </span>
  );
}

/** The last drawing stays until the next is ready. A layout that nobody wants any more is stopped. */
function useDrawing(shape: string | undefined): { drawing?: Drawing; pending: boolean; failed?: boolean } {
  const [last, setLast] = useState<{ shape?: string; drawing?: Drawing; failed?: boolean }>({});
  useEffect(() => {
    if (shape === undefined) return;
    const worker = new Worker('/layout-worker.js');
    worker.onmessage = ({ data }: MessageEvent<Drawing>) => setLast({ shape, drawing: data });
    worker.onerror = () => setLast({ shape, failed: true });
    worker.postMessage(shape);
    return () => worker.terminate();
  }, [shape]);
  return { ...last, pending: !shape || last.shape !== shape };
}

/** In the drawing's direction at every point, and with an arrowhead at the last. */
function pathThrough(points: Point[], down: boolean): string {
  const steps = points.map(({ x, y }, index) => {
    const last = points[index - 1];
    if (!last) return `M${x},${y}`;
    const [midX, midY] = [(last.x + x) / 2 - 4, (last.y + y) / 2 - 4];
    return down ? `C${last.x},${midY} ${x},${midY} ${x},${y}` : `C${midX},${last.y} ${midX},${y} ${x},${y}`;
  });
  return steps.join('') + (down ? 'm-4,-6l4,6l4,-6' : 'm-6,-4l6,4l-6,4');
}
