import { select } from 'd3-selection';
import { type D3ZoomEvent, zoom, zoomIdentity, zoomTransform } from 'd3-zoom';
import type { RefObject } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { type ElementSize, useSize } from '../hooks.ts';

const MARGIN = 20;
const LARGEST_FIT = 1.1;
/** Below this scale no text can be read, so cards become plain blocks of their colour. */
const FAR = 0.42;

export interface PanZoom {
  by: (factor: number) => void;
  fit: () => void;
  /** Brings a card into view, at a size that can be read. */
  show: (card: Element) => void;
}

/** Dragging and zooming. It keeps the whole drawing in view until a person moves it. */
export function usePanZoom(ref: RefObject<HTMLElement | null>, drawing: ElementSize | undefined): PanZoom {
  const room = useSize(ref);
  const moved = useRef(false);
  const behaviour = useMemo(() => zoom<HTMLElement, unknown>().scaleExtent([0.01, 2]).clickDistance(4), []);
  /** Only effects and event handlers call this, and by then the element is there. */
  const view = (): HTMLElement => ref.current as HTMLElement;

  useLayoutEffect(() => {
    behaviour.on('zoom', ({ transform: { x, y, k }, sourceEvent }: D3ZoomEvent<HTMLElement, unknown>) => {
      if (sourceEvent) moved.current = true;
      select(ref.current).select('.drawing').style('transform', `translate(${x}px, ${y}px) scale(${k})`);
      ref.current?.toggleAttribute('data-far', k < FAR);
    });
    select(view()).call(behaviour).on('dblclick.zoom', null);
  }, [behaviour]);

  function fit(): void {
    moved.current = false;
    if (!drawing || room.width === 0) return;
    const fits = (side: keyof ElementSize): number => Math.max(1, room[side] - 2 * MARGIN) / drawing[side];
    const k = Math.min(LARGEST_FIT, fits('width'), fits('height'));
    const margin = (side: keyof ElementSize): number => (room[side] - k * drawing[side]) / 2;
    behaviour.transform(select(view()), zoomIdentity.translate(margin('width'), margin('height')).scale(k));
  }
  useLayoutEffect(() => void (moved.current || fit()), [room]);
  useLayoutEffect(fit, [drawing]);

  function by(factor: number): void {
    moved.current = true;
    behaviour.scaleBy(select(view()), factor);
  }

  function show(card: Element): void {
    const [inner, outer, now] = [card.getBoundingClientRect(), view().getBoundingClientRect(), zoomTransform(view())];
    const inside =
      inner.left >= outer.left && inner.right <= outer.right && inner.top >= outer.top && inner.bottom <= outer.bottom;
    if (inside && now.k >= FAR) return;
    moved.current = true;
    const [x, y] = now.invert([inner.x - outer.x + inner.width / 2, inner.y - outer.y + inner.height / 2]);
    if (now.k < FAR) behaviour.scaleTo(select(view()), 0.85);
    behaviour.translateTo(select(view()), x, y);
  }
  return { fit, by, show };
}
