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

/** An area that scrolls sideways, and stays at its newest end unless a person has scrolled away. */
export function useScroller(readableWidth: number): Scroller {
  const ref = useRef<HTMLDivElement>(null);
  const room = useSize(ref).width;
  const [chosen, setChosen] = useState<number>();
  /** How far it is scrolled, from 0 to 1. */
  const [scrolled, setScrolled] = useState(1);
  const width = Math.floor(Math.min(WIDEST_PX, Math.max(room, chosen ?? readableWidth)));
  const left = scrolled * (width - room);
  useLayoutEffect(() => ref.current?.scrollTo({ left }), [width, room]);
  return {
    ...{ ref, width, left: left - room / 2, right: left + 1.5 * room },
    onScroll: () => {
      const { scrollLeft = 0, scrollWidth = 0, clientWidth = 0 } = ref.current ?? {};
      const most = scrollWidth - clientWidth;
      setScrolled(scrollLeft > most - 2 ? 1 : scrollLeft / most);
    },
    zoom: { by: (factor) => setChosen(width * factor), fit: () => setChosen(0) },
  };
}
