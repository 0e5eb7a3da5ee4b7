/** What model calls consumed. `usd` is null when no call reported a price. */
export interface Usage {
  tokens: number;
  usd: number | null;
  /** Set when some of the calls reported no price, so that `usd` is only a lower bound. */
  unpriced?: boolean;
}

export const NO_USAGE: Usage = { tokens: 0, usd: null };

export function addUsage(a: Usage, b: Usage): Usage {
  const sum = {
    tokens: a.tokens + b.tokens,
    usd: a.usd === null && b.usd === null ? null : (a.usd ?? 0) + (b.usd ?? 0),
  };
  return [a, b].some(lacksPrice) ? { ...sum, unpriced: true } : sum;
}

function lacksPrice({ tokens, usd, unpriced }: Usage): boolean {
  return unpriced === true || (usd === null && tokens > 0);
}
