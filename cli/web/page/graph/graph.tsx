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
import { usePart } from './use-part.ts';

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
  const choice = { isNearby, isHeld, subject: byId.get(subject ?? ''), work, total: tasks.length };
  const { key, shown, jump, centre } = usePart(choice, neighbours);
  const isNarrow = (isNearby ? room.width : innerWidth) < NARROW_PX;
  const shape = useMemo(
    () => JSON.stringify({ ...shapeOf(tasks, jump ? [...edges, jump] : edges, shown), isNarrow }),
    [edges, shown, isNarrow],
  );
  const { drawing, pending, failed } = useDrawing(room.width > 0 ? shape : undefined);

  const panZoom = usePanZoom(view, room, drawing, () => setHeld(true));
  /** What the view was last set for. A new layout alone moves it only while it follows the work. */
  const framed = useRef({ part: '', subject: '' });
  useLayoutEffect(() => {
    if (subject) setHeld(true);
    if (pending) return;
    const [last, now] = [framed.current, { part: `${key} ${isNarrow}`, subject: `${subject} ${room.width}` }];
    framed.current = now;
    if (last.part !== now.part && isLarge && !isNearby && !subject) panZoom.showAll();
    else if (last.part !== now.part || !(isHeld || subject)) panZoom.open(centre ?? work[0]);
    else if (subject && last.subject !== now.subject) panZoom.show(subject);
  }, [drawing, pending, room, isHeld, key, subject]);
  useLayoutEffect(() => setPointed(undefined), [subject]);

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
        <Zoom of="graph" by={panZoom.by} fit={() => panZoom.fit(tabStop)} />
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
