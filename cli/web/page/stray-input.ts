// The page changes by itself. A key or a click that was meant for what was there before must not act on what is there now.
import type { RefObject } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';

/** Long enough to see that the button under the pointer is another one. */
const SETTLE_MS = 2000;

let pointer: { x: number; y: number } | undefined;

export const isTextBox = (target: unknown): target is HTMLInputElement | HTMLTextAreaElement =>
  target instanceof Element && target.matches('input, textarea');

/** Follows the pointer. Once a box has vanished in mid-text, drops keys until a click, Tab or Esc shows that the user knows. */
export function watchInput(): void {
  let box: HTMLInputElement | HTMLTextAreaElement | undefined;
  const follow = ({ clientX: x, clientY: y }: PointerEvent): void => void (pointer = { x, y });
  addEventListener('pointermove', follow);
  addEventListener('pointerup', follow);
  addEventListener('pointerdown', () => (box = undefined));
  addEventListener('input', ({ target }) => (box = isTextBox(target) ? target : undefined));
  function guard(event: KeyboardEvent): void {
    if (isTextBox(event.target)) box = event.key === 'Tab' ? undefined : event.target;
    else if (event.key === 'Tab' || event.key === 'Escape') box = undefined;
    else if (
      box?.value &&
      !box.isConnected &&
      !event.ctrlKey &&
      !event.metaKey &&
      (event.key.length === 1 || event.key === 'Enter')
    ) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  }
  addEventListener('keydown', guard, { capture: true });
}

/** Whether the element has just appeared, moved or changed its meaning where the pointer rests. */
export function useSlidUnderPointer(ref: RefObject<HTMLElement | null>, meaning: string): boolean {
  const [slidAt, setSlidAt] = useState<number>();
  const last = useRef('');
  useLayoutEffect(() => {
    const now = `${placeOf(ref.current)} ${meaning}`;
    if (now !== last.current && ref.current && isUnderPointer(ref.current)) setSlidAt(performance.now());
    last.current = now;
  });
  useEffect(() => {
    const timer = setTimeout(() => setSlidAt(undefined), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [slidAt]);
  return slidAt !== undefined;
}

/** Unlike its place on the screen, this stays the same when the user scrolls. */
const placeOf = (element: Element | null): string =>
  element instanceof HTMLElement ? `${element.offsetLeft},${element.offsetTop} ${placeOf(element.offsetParent)}` : '';

const isUnderPointer = (element: HTMLElement): boolean =>
  pointer !== undefined && element.contains(document.elementFromPoint(pointer.x, pointer.y));
