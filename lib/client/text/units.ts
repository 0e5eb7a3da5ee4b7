// Times and costs as words. The web page uses these too, so nothing here may need Node.
import type { Usage } from '../../domain/usage.ts';

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (ms < 9950) return `${(ms / 1000).toFixed(1)}s`;
  if (seconds < 60) return `${seconds}s`;
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** For a clock that is being watched, where tenths would flicker. */
export const ticking = (ms: number): string => duration(Math.max(0, Math.floor(ms / 1000)) * 1000).replace('.0s', 's');

const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];
const twoDigits = (count: number): string => (count < 10 ? `0${count}` : `${count}`);

/** In local time. It has the day unless that is today, and the year unless that is this one. */
export function clockTime(at: number | string, now = Date.now()): string {
  // `toTimeString` and its like look up the time zone's name, which takes longer than the rest of an event's line.
  const [date, today] = [new Date(at), new Date(now)];
  const time = `${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}:${twoDigits(date.getSeconds())}`;
  const day = `${MONTHS[date.getMonth()]} ${date.getDate()}`;
  if (date.getFullYear() !== today.getFullYear()) return `${day} ${date.getFullYear()} ${time}`;
  return date.getMonth() === today.getMonth() && date.getDate() === today.getDate() ? time : `${day} ${time}`;
}

/** Only the phrases that Fleet writes, so that a timestamp in a test's output stays as it was. */
const DEADLINE = /(?<=(?:^At|its default at|limit, until|is reached, until) )\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z/gm;

/** A workflow cannot know the reader's time zone, so its reasons give deadlines in UTC. */
export const withLocalTimes = (reason: string): string => reason.replace(DEADLINE, (at) => clockTime(at));

export const cost = ({ usd, unpriced }: Usage): string =>
  usd === null ? 'cost unknown' : `${unpriced ? 'at least ' : ''}$${usd.toFixed(2)}`;

export const tokens = (usage: Pick<Usage, 'tokens'>): string =>
  `${String(usage.tokens).replace(/\B(?=(\d{3})+$)/g, ',')} tokens`;

export const spending = (usage: Usage): string =>
  usage.tokens === 0 ? cost(usage) : `${tokens(usage)}, ${cost(usage)}`;

export const hasSpent = (usage: Usage): boolean => usage.tokens > 0 || usage.usd !== null;
