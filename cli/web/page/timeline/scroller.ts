import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useSize } from '../hooks.ts';

const WIDEST_PX = 4_000_000;

export interface Scroller {
  ref: RefObject<HTMLDivElement | null>;
  width: number;
  /** The pixels that are in view or nearly so. Nothing else is drawn. */
  left: number;
  right: number;
  onScroll: () => void;
  zoom: { by: (factor: number) => void; fit: () => void };
}

/**
 * An area that scrolls sideways, and stays at its newest end unless a person has scrolled away. The zoom and the place
 * that they choose are kept in time, not in pixels, so both hold while the axis grows.
 */
export function useScroller(lengthMs: number, readablePxPerMs: number): Scroller {
  const ref = useRef<HTMLDivElement>(null);
  const room = useSize(ref).width;
  const [pxPerMs, setPxPerMs] = useState<number>();
  /** Where the left edge is. Unset at the newest end. */
  const [leftMs, setLeftMs] = useState<number>();
  const width = Math.floor(Math.min(WIDEST_PX, Math.max(room, lengthMs * (pxPerMs ?? readablePxPerMs))));
  const left = Math.min(width - room, ((leftMs ?? Infinity) * width) / lengthMs);
  useLayoutEffect(() => {
    if (Math.abs((ref.current?.scrollLeft ?? 0) - left) > 1) ref.current?.scrollTo({ left });
  }, [width, room]);
  return {
    ...{ ref, width, left: left - room / 2, right: left + 1.5 * room },
    onScroll: () => {
      const { scrollLeft = 0, scrollWidth = 0, clientWidth = 0 } = ref.current ?? {};
      const isAtEnd = scrollLeft > scrollWidth - clientWidth - 2;
      setLeftMs(isAtEnd ? undefined : (scrollLeft * lengthMs) / width);
      if (!isAtEnd) setPxPerMs(width / lengthMs);
    },
    zoom: { by: (factor) => setPxPerMs((width * factor) / lengthMs), fit: () => setPxPerMs(0) },
  };
}
