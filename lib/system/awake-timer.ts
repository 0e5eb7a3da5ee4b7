const TICK_MS = 250;

/** A limit on time that this process was awake for. A laptop's sleep or a suspended supervisor uses none of it. */
export class AwakeTimer {
  private used = 0;
  private readonly ticker: NodeJS.Timeout;

  constructor(limitMs: number, onExpiry: () => void) {
    // Ticks that were missed during a sleep never fire, so counting ticks counts awake time.
    this.ticker = setInterval(() => {
      this.used += TICK_MS;
      if (this.used <= limitMs) return;
      this.stop();
      onExpiry();
    }, TICK_MS);
  }

  get elapsedMs(): number {
    return this.used;
  }

  restart(): void {
    this.used = 0;
  }

  stop(): void {
    clearInterval(this.ticker);
  }
}
