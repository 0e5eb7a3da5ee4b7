import type { Point } from '@dagrejs/dagre';
import type { VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { TaskCard } from '../../api.ts';
import { followArrow } from '../arrows.ts';
import { Card } from '../card.tsx';
import { Choice, Zoom } from '../components.tsx';
import { usePanZoom } from './pan-zoom.ts';
import { around, CARD, type Drawing, edgesOf, focusTasks, relativesOf, READABLE, shapeOf } from './shape.ts';

interface GraphProps {
  epic: string;
  tasks: TaskCard[];
  /** The tasks that match a search. */
  found?: TaskCard[];
  selected?: string;
}

export function Graph({ epic, tasks, found, selected }: GraphProps): VNode {
  const [scope, setScope] = useState<'nearby' | 'all'>('nearby');
  const isLarge = tasks.length > 2 * READABLE;
  const byId = useMemo(() => new Map(tasks.map((task) => [task.id, task])), [tasks]);
  const edges = useMemo(() => edgesOf(tasks), [tasks]);
  const shape = useMemo(() => {
    const seeds = selected ? [selected] : (found ?? focusTasks(tasks)).map(({ id }) => id);
    return JSON.stringify(shapeOf(tasks, edges, isLarge && scope === 'nearby' ? around(seeds, edges) : undefined));
  }, [tasks, found, selected, scope]);
  const { drawing, pending, failed } = useDrawing(shape);

  const view = useRef<HTMLDivElement>(null);
  const panZoom = usePanZoom(view, drawing);
  const highlighted = selected ? relativesOf(selected, edges) : found && new Set(found.map(({ id }) => id));
  const dimmed = (...ids: string[]): string =>
    highlighted && !ids.every((id) => highlighted.has(id)) ? ' dimmed' : '';
  const { down = false, width = 0, height = 0, places = [], routes = [] } = drawing ?? {};
  const tabStop = (places.find(({ id }) => id === selected) ?? places[0])?.id;
  return (
    <>
      <div class="tools inline">
        <span class="quiet" role="status">
          {failed
            ? 'This graph is too large to lay out.'
            : isLarge && (pending ? 'Laying out…' : `${places.length} of ${tasks.length} tasks`)}
        </span>
        {isLarge && <Choice label="Tasks shown" options={['nearby', 'all']} chosen={scope} choose={setScope} />}
        <Zoom of="graph" {...panZoom} />
      </div>
      <div
        class="graph"
        ref={view}
        onKeyDown={followArrow}
        onFocusIn={({ target }) =>
          target instanceof Element && target.matches(':focus-visible') && panZoom.show(target)
        }
      >
        <div class="drawing">
          <svg width={width} height={height} aria-hidden="true">
            {routes.map(({ from, to, points }) => (
              <path
                key={`${from} ${to}`}
                class={`edge ${byId.get(from)?.tone}${dimmed(from, to)}`}
                d={pathThrough(points, down)}
              />
            ))}
          </svg>
          {places.map(({ id, x, y }) => {
            const task = byId.get(id);
            const style = { left: `${x}px`, top: `${y}px`, width: `${CARD.width}px`, height: `${CARD.height}px` };
            return (
              task && (
                <div key={id} class={`place${dimmed(id)}`} style={style}>
                  <Card epic={epic} task={task} selected={id === selected} tabStop={id === tabStop} />
                </div>
              )
            );
          })}
        </div>
      </div>
    </>
  );
}

/** The last drawing stays until the next is ready. A layout that nobody wants any more is stopped. */
function useDrawing(shape: string): { drawing?: Drawing; pending: boolean; failed?: boolean } {
  const [last, setLast] = useState<{ shape?: string; drawing?: Drawing; failed?: boolean }>({});
  useEffect(() => {
    const worker = new Worker('/layout-worker.js');
    worker.onmessage = ({ data }: MessageEvent<Drawing>) => setLast({ shape, drawing: data });
    worker.onerror = () => setLast({ shape, failed: true });
    worker.postMessage(shape);
    return () => worker.terminate();
  }, [shape]);
  return { ...last, pending: last.shape !== shape };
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
