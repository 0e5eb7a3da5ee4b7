import { oneLine } from '../../text/format.ts';

const GAP = ' … ';

const linesOf = (text: string): string[] => text.split('\n').flatMap((line) => oneLine(line) || []);

export const lastLine = (text: string): string => linesOf(text).at(-1) ?? '';

/** A failure in one line of at most `max` characters. Its first line says what failed, and its end says why. */
export function gist(reason: string, max: number): string {
  const [first = '', ...rest] = linesOf(reason);
  const whole = [first, ...rest].join(' ');
  if (whole.length <= max || rest.length === 0 || max < 4 * GAP.length) return oneLine(whole, max);
  const start = oneLine(first, Math.max(max / 3, max - GAP.length - lastLine(reason).length) | 0).replace(/…$/, '');
  const room = max - start.length - GAP.length;
  let end = rest.pop() ?? '';
  for (const line of rest.reverse()) {
    if (line.length + end.length >= room) break;
    end = `${line} ${end}`;
  }
  return start + GAP + oneLine(end, room);
}
