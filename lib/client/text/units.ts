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

export const clockTime = (at: number | string): string => new Date(at).toTimeString().slice(0, 8);

export const cost = ({ usd, unpriced }: Usage): string =>
  usd === null ? 'cost unknown' : `${unpriced ? 'at least ' : ''}$${usd.toFixed(2)}`;

export const tokens = (usage: Pick<Usage, 'tokens'>): string =>
  `${String(usage.tokens).replace(/\B(?=(\d{3})+$)/g, ',')} tokens`;

export const spending = (usage: Usage): string =>
  usage.tokens === 0 ? cost(usage) : `${tokens(usage)}, ${cost(usage)}`;

export const hasSpent = (usage: Usage): boolean => usage.tokens > 0 || usage.usd !== null;
