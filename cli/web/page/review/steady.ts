// Live data that stands still while the user reads it.
import type { RefObject } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';

/** The value as it was when `isHeld` became true. */
export function useHeld<T>(value: T, isHeld: boolean): T {
  const held = useRef(value);
  if (!isHeld || held.current === undefined) held.current = value;
  return held.current;
}

/** Whether text in the element is selected. */
export function useSelecting(ref: RefObject<HTMLElement | null>): boolean {
  const [, setSelecting] = useState(false);
  function isSelecting(): boolean {
    const selection = getSelection();
    return !!selection && !selection.isCollapsed && !!ref.current?.contains(selection.anchorNode);
  }
  useEffect(() => {
    const listen = (): void => setSelecting(isSelecting());
    document.addEventListener('selectionchange', listen);
    return () => document.removeEventListener('selectionchange', listen);
  }, []);
  return isSelecting();
}

/** What a decision is about. Another version takes its place only when the user asks, with `renew`. */
export function usePinned<T>(live: T, version: string): { shown: T; isOutdated: boolean; renew: () => void } {
  const [pinned, setPinned] = useState(version);
  const isOutdated = pinned !== version;
  return { shown: useHeld(live, isOutdated), isOutdated, renew: () => setPinned(version) };
}
