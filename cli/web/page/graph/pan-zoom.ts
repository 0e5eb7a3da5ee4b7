import type { Point } from '@dagrejs/dagre';
import { select } from 'd3-selection';
import { type D3ZoomEvent, zoom, zoomIdentity, zoomTransform } from 'd3-zoom';
import type { RefObject } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { ElementSize } from '../hooks.ts';
import { CARD, type Drawing } from './shape.ts';

const MARGIN = 14;
const LARGEST_FIT = 1.1;

/** Text keeps its size as cards shrink, so they say less. Each level with the smallest scale that has room for it. */
const DETAIL = { full: 0.92, brief: 0.6, name: 0.3, none: 0 };

type Detail = keyof typeof DETAIL;

export interface PanZoom {
  detail: Detail;
  by: (factor: number) => void;
  /** Shows the whole drawing, however small that makes it. */
  showAll: () => void;
  /** Shows as much as has room for its names, around this card. */
  fit: (task: string | undefined) => void;
  /** Brings a card into view, at a size that can be read. */
  show: (task: string) => void;
  /** Shows the whole drawing if it can be read so, and else the part around this card. */
  open: (task: string | undefined) => void;
}

/** Dragging and zooming. @param onMove Called when a person has done either. */
export function usePanZoom(
  ref: RefObject<HTMLElement | null>,
  room: ElementSize,
  drawing: Drawing | undefined,
  onMove: () => void,
): PanZoom {
  const [detail, setDetail] = useState<Detail>('full');
  const behaviour = useMemo(() => zoom<HTMLElement, unknown>().scaleExtent([0.01, 2]).clickDistance(4), []);
  /** Only effects and event handlers call this, and by then the element is there. */
  const view = (): HTMLElement => ref.current as HTMLElement;
  const moved = useRef(onMove);
  moved.current = onMove;

  useLayoutEffect(() => {
    behaviour.on('zoom', ({ transform: { x, y, k }, sourceEvent }: D3ZoomEvent<HTMLElement, unknown>) => {
      if (sourceEvent) moved.current();
      select(ref.current)
        .select('.drawing')
        .style('transform', `translate(${x}px, ${y}px) scale(${k})`)
        .style('--scale', Math.max(k, DETAIL.name));
      setDetail((Object.keys(DETAIL) as Detail[]).find((level) => k >= DETAIL[level]) ?? 'none');
    });
    select(view()).call(behaviour).on('dblclick.zoom', null);
  }, [behaviour]);

  const { width = 1, height = 1, places = [] } = drawing ?? {};
  const fits = (space: number, size: number): number => Math.max(1, space - 2 * MARGIN) / size;
  const whole = Math.min(LARGEST_FIT, fits(room.width, width), fits(room.height, height));

  /** Puts a point in the middle, as far as that leaves no room unused. */
  function centre({ x, y }: Point, k: number): void {
    const shift = (space: number, size: number, at: number): number =>
      k * size <= space - 2 * MARGIN
        ? (space - k * size) / 2
        : Math.min(MARGIN, Math.max(space - MARGIN - k * size, space / 2 - k * at));
    const to = zoomIdentity.translate(shift(room.width, width, x), shift(room.height, height, y)).scale(k);
    behaviour.transform(select(view()), to);
  }
  function middleOf(task: string | undefined): Point {
    const { x = 0, y = 0 } = places.find(({ id }) => id === task) ?? {};
    return { x: x + CARD.width / 2, y: y + CARD.height / 2 };
  }

  function show(task: string): void {
    if (!places.some(({ id }) => id === task)) return;
    const [now, middle] = [zoomTransform(view()), middleOf(task)];
    const [x, y] = now.apply([middle.x, middle.y]);
    const inside = (at: number, space: number, size: number): boolean =>
      Math.abs(at - space / 2) <= (space - now.k * size) / 2;
    if (now.k < DETAIL.brief) centre(middle, DETAIL.full);
    else if (!inside(x, room.width, CARD.width) || !inside(y, room.height, CARD.height)) centre(middle, now.k);
  }

  return {
    ...{ detail, show },
    open: (task) => centre(middleOf(task), whole >= DETAIL.brief ? whole : DETAIL.full),
    showAll: () => (onMove(), centre({ x: 0, y: 0 }, whole)),
    fit: (task) => (onMove(), centre(middleOf(task), Math.max(whole, DETAIL.name))),
    by: (factor) => (onMove(), behaviour.scaleBy(select(view()), factor)),
  };
}
