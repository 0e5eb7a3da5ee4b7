import type { RefObject } from 'preact';
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import { isTextBox } from './stray-input.ts';

/** The time, drawing its component anew every second. */
export function useNow(): number {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick((tick) => tick + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  return Date.now();
}

export interface ElementSize {
  width: number;
  height: number;
}

export function useSize(ref: RefObject<HTMLElement | null>): ElementSize {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry && setSize(entry.contentRect));
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, [ref]);
  return size;
}

/** A key that works anywhere on the page but in a text box. */
export function useShortcut(key: string, press: () => void): void {
  useEffect(() => {
    function listen(event: KeyboardEvent): void {
      if (event.key !== key || isTextBox(event.target) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      press();
    }
    addEventListener('keydown', listen);
    return () => removeEventListener('keydown', listen);
  }, [key, press]);
}
