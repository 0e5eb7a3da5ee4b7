const DIRECTIONS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** Distance across the direction counts this much more than distance along it. */
const SIDEWAYS_WEIGHT = 3;

/** A key handler for a group of buttons: an arrow moves the focus to the nearest one that way. */
export function followArrow(event: KeyboardEvent): void {
  const { key, target, currentTarget } = event;
  const direction = DIRECTIONS[key];
  if (!direction || !(target instanceof Element && currentTarget instanceof Element)) return;
  event.preventDefault();
  const [dx, dy] = direction;
  const from = target.getBoundingClientRect();
  const ahead = [...currentTarget.querySelectorAll('button')].flatMap((button) => {
    const { x, y } = button.getBoundingClientRect();
    const along = (x - from.x) * dx + (y - from.y) * dy;
    const across = Math.abs((x - from.x) * dy + (y - from.y) * dx);
    return along > 1 ? { button, distance: along + SIDEWAYS_WEIGHT * across } : [];
  });
  ahead.sort((a, b) => a.distance - b.distance)[0]?.button.focus();
}
